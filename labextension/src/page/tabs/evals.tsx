import { HTMLSelect } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import { Action, Tag } from '../../components/common';
import { IIterationRow } from '../../protocol';
import { Report } from '../activity';
import { Failure, QueriedCard } from '../card';
import { IWording, Params } from '../model';
import { useQuery } from '../query';
import { ITabProps } from './cards';

type Trials = Params<'propose_trials'>;

const COST = {
  caution:
    'This calls the model, which costs money with most providers. The figure is an estimate.'
};
const WORDINGS: Record<Trials['action'], IWording> = {
  eval: {
    ...COST,
    title: 'Evaluate',
    confirm: 'Start',
    working: 'Evaluating',
    isShownInTab: true
  },
  resume: {
    ...COST,
    title: 'Resume the eval',
    confirm: 'Start',
    working: 'Evaluating',
    isShownInTab: true
  },
  tune: {
    ...COST,
    title: 'Tune the description',
    confirm: 'Start',
    working: 'Tuning',
    isShownInTab: true
  }
};
const FEW_ITERATIONS = 5;
const BASELINES = [
  { value: 'none', label: 'No skill' },
  { value: 'previous', label: 'The previous version' },
  { value: 'memory', label: 'The skill as memory' }
];

/** Starts an eval or a tuning, and shows the iterations so far. */
export function Evals({ model, active }: ITabProps) {
  const { path } = model.subject;
  const [name, setName] = useState('');
  const [baseline, setBaseline] = useState<Trials['baseline']>('none');
  const [picked, pick] = useState<{
    iteration: number;
    against: number | null;
  }>();
  const history = useQuery(model, active, 'eval_history', { path });
  const rows = history.value ?? [];
  const newest = rows.at(0);
  const shown = picked ?? { iteration: newest?.number ?? 0, against: null };
  const card = useQuery(model, active && rows.length > 0, 'eval_card', {
    path,
    ...shown
  });

  const start = (action: Trials['action'], label: string) => (
    <Action
      look={action === 'eval' ? 'primary' : undefined}
      waiting={model.isOccupied}
      action={() => {
        pick(undefined);
        return model.propose(WORDINGS[action], 'propose_trials', {
          path,
          action,
          baseline: action === 'resume' ? newest?.baseline : baseline,
          model: name.trim()
        });
      }}
    >
      {label}
    </Action>
  );

  return (
    <>
      <div className="jp-SkillPage-options">
        {start('eval', 'Evaluate…')}
        {newest?.is_finished === false &&
          newest.is_current &&
          start('resume', 'Resume…')}
        {start('tune', 'Tune Description…')}
        <label>
          Baseline
          <HTMLSelect
            value={baseline}
            options={BASELINES}
            onChange={event =>
              setBaseline(event.target.value as Trials['baseline'])
            }
          />
        </label>
        <label>
          Model
          <input
            value={name}
            spellCheck={false}
            placeholder="The workspace’s"
            onChange={event => setName(event.target.value)}
          />
        </label>
      </div>
      <div role="status">
        <LastTuning model={model} active={active} />
      </div>
      {history.error && <Failure error={history.error} />}
      {history.value?.length === 0 && (
        <p>
          There are no results yet. An eval runs the queries and cases in the
          skill’s <code>evals/</code>. If it has none, Tune Description drafts
          queries.
        </p>
      )}
      {rows.length > 0 && (
        <>
          <Iterations
            rows={rows}
            {...shown}
            onPick={(iteration, against) => pick({ iteration, against })}
          />
          <QueriedCard query={card} model={model} />
        </>
      )}
    </>
  );
}

/** A tuning has been paid for, so the kernel keeps it until it is saved or discarded. */
function LastTuning({ model, active }: Omit<ITabProps, 'skill'>) {
  const { path } = model.subject;
  const { value } = useQuery(model, active, 'last_tuning', { path });
  if (!value) {
    return null;
  }
  const { card, next: id } = value;
  const save = (id: string) => ({
    label: 'Save to the Skill',
    act: () => model.carryOut(id, { working: 'Saving' })
  });
  return (
    <Report
      model={model}
      report={{ card, next: id ? save(id) : undefined }}
      onClose={() => model.perform('Discarding', 'discard_tuning', { path })}
    />
  );
}

function Iterations(props: {
  rows: IIterationRow[];
  iteration: number;
  against: number | null;
  onPick: (iteration: number, against: number | null) => void;
}) {
  const { rows, iteration, against, onPick } = props;
  const [isWhole, setWhole] = useState(false);
  const heads = [
    'Iteration',
    'Began',
    'Model',
    'Pass rate',
    'Trigger score',
    'Compare'
  ];
  return (
    <div className="jp-SkillCard jp-RenderedHTMLCommon">
      <table className="jp-SkillPage-iterations" aria-label="Iterations">
        <thead>
          <tr>
            {heads.map(head => (
              <th key={head}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows
            .slice(0, isWhole ? undefined : FEW_ITERATIONS)
            .map(({ number, ...row }) => (
              <tr
                key={number}
                aria-current={number === iteration || number === against}
              >
                <td>
                  <Action look="link" action={() => onPick(number, null)}>
                    Iteration {number}
                  </Action>{' '}
                  {row.is_current === false && (
                    <Tag tone="warning">changed since</Tag>
                  )}{' '}
                  {!row.is_finished && <Tag tone="error">incomplete</Tag>}
                </td>
                <td>{row.when}</td>
                <td>{row.model}</td>
                <td>{row.pass_rate}</td>
                <td>{row.trigger_score}</td>
                <td>
                  {number !== iteration && number !== against && (
                    <Action
                      look="link"
                      action={() =>
                        onPick(
                          Math.max(number, iteration),
                          Math.min(number, iteration)
                        )
                      }
                    >
                      Compare {number} with {iteration}
                    </Action>
                  )}
                </td>
              </tr>
            ))}
        </tbody>
      </table>
      {!isWhole && rows.length > FEW_ITERATIONS && (
        <Action look="link" action={() => setWhole(true)}>
          Show All {rows.length} Iterations
        </Action>
      )}
    </div>
  );
}
