import { InputGroup } from '@jupyterlab/ui-components';
import React, { useEffect, useState } from 'react';

import { IDecisionView, ISourceRow } from '../protocol';
import {
  Action,
  Fold,
  ISectionProps,
  ModeTag,
  plural,
  readMode
} from './common';

const TYPING_PAUSE_MS = 200;

/** The mode of each source and skill, the rules in order, and the sandbox in force. */
export function Permissions(props: ISectionProps) {
  const { state, actions } = props;
  const { sources, rules, sandbox } = state;
  const skills = state.skills
    .filter(skill => !skill.broken)
    .map(skill => ({
      ...skill,
      name: `${skill.source}/${skill.name}`,
      read: readMode(skill)
    }));
  const { config } = state.workspace;
  // A skill has a row of its own, in view from the start, where it differs from its source.
  const rows = sources.flatMap(source => [
    source,
    ...skills.filter(
      skill =>
        skill.source === source.name &&
        (skill.read !== source.read || skill.write !== source.write)
    )
  ]);
  return (
    <>
      {rows.length > 0 && <Modes heading="Source" rows={rows} />}
      {skills.length > 0 && (
        <Fold summary={`Each of ${plural(skills.length, 'skill')}`}>
          {() => <Modes heading="Skill" rows={skills} />}
        </Fold>
      )}
      <div className="jp-Skills-pair">
        <h4>Rules, in order</h4>
        {config && (
          <Action
            look="link"
            action={() => actions.open({ path: null, served: config })}
          >
            skills.yaml
          </Action>
        )}
      </div>
      <ol aria-label="Rules">
        {rules.map(({ mode, operations, paths }, index) => (
          <li key={index}>
            <ModeTag mode={mode} /> {operations.join(', ')}{' '}
            <code>{paths.join(', ')}</code>
          </li>
        ))}
      </ol>
      {!rules.length && (
        <p className="jp-Skills-muted">
          None, so all is allowed. They go under <code>permissions</code> in{' '}
          <code>skills.yaml</code>.
        </p>
      )}
      <PathBox {...props} />
      <section aria-label="Sandbox">
        <h4>Sandbox</h4>
        {sandbox?.problem ?? sandbox?.summary}
      </section>
    </>
  );
}

function Modes(props: {
  heading: string;
  rows: Pick<ISourceRow, 'name' | 'path' | 'read' | 'write'>[];
}) {
  return (
    <table>
      <thead>
        <tr>
          <th>{props.heading}</th>
          <th>Read</th>
          <th>Write</th>
        </tr>
      </thead>
      <tbody>
        {props.rows.map(row => (
          <tr key={row.path}>
            <th scope="row" title={row.path}>
              {row.name}
            </th>
            <td>
              <ModeTag mode={row.read} />
            </td>
            <td>
              <ModeTag mode={row.write} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Says which rule decides a typed path. The kernel answers, so it is the gate's own answer. */
function PathBox({ state, model }: ISectionProps) {
  const [typed, setTyped] = useState('');
  const [answer, setAnswer] = useState<{
    path: string;
    said: IDecisionView[] | string;
  }>();
  const path = typed.trim();

  useEffect(() => {
    let current = true;
    const ask = async () => {
      const said = await model
        .call('can', { path })
        .catch((error: Error) => error.message);
      if (current) {
        setAnswer({ path, said });
      }
    };
    const timer = window.setTimeout(() => path && void ask(), TYPING_PAUSE_MS);
    return () => {
      current = false;
      window.clearTimeout(timer);
    };
  }, [model, path, state.rules, state.sources]);

  const waiting = path && model.busy ? 'Waiting for the kernel…' : '';
  const said = answer?.path === path ? answer.said : waiting;
  return (
    <>
      <InputGroup
        type="text"
        aria-label="Path to check"
        placeholder="Which rule decides /skills/…?"
        spellCheck={false}
        value={typed}
        onChange={event => setTyped(event.target.value)}
      />
      <div role="status" className="jp-Skills-decisions">
        {typeof said === 'string'
          ? said
          : said.map(({ mode, explanation }) => (
              <p key={explanation}>
                {' '}
                <ModeTag mode={mode} /> {explanation}
              </p>
            ))}
      </div>
    </>
  );
}
