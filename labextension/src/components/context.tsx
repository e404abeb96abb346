import { HTMLSelect } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import { IContextCost, IContextPart, IProviderCount } from '../protocol';
import {
  Action,
  Fold,
  ISectionProps,
  plural,
  Progress,
  Prose,
  Tag,
  Verbatim
} from './common';

const COSTS_AT_FIRST = 8;

/** What the chosen agent is sent with every request: in all, by part, and by skill and file. */
export function Context(props: ISectionProps) {
  const { state, model, actions } = props;
  const { agent } = model;
  const {
    total,
    parts,
    costs,
    guidelines,
    unsent,
    measured,
    counted,
    problem
  } = state.context[agent];
  return (
    <>
      <div className="jp-Skills-line">
        <HTMLSelect
          aria-label="Agent"
          value={agent}
          options={Object.keys(state.context)}
          onChange={event => (model.agent = event.target.value)}
        />
        <Action
          waiting={model.progress('measure') !== null}
          action={() => actions.measure(agent)}
        >
          Measure
        </Action>
        <Progress model={model} subject="measure" />
      </div>
      {problem && (
        <p className="jp-Skills-problem" data-severity="error">
          <Prose>{problem}</Prose>
        </p>
      )}
      <table className="jp-Skills-totals" aria-label="Tokens">
        <tbody>
          <tr>
            <th scope="row">In every request</th>
            <td>
              {total
                ? `≈ ${total.toLocaleString()}`
                : problem
                  ? 'unknown'
                  : 'Counting…'}
            </td>
          </tr>
          {counted && <Counted {...counted} />}
        </tbody>
      </table>
      {parts.length > 0 && (
        <Parts
          heading={measured ? `Request of ${agent}` : `Estimate for ${agent}`}
          parts={parts}
        />
      )}
      {costs.length > 0 && <Costs costs={costs} {...props} />}
      {guidelines.map(({ label, tokens }) => (
        <p key={label} className="jp-Skills-muted">
          {label} includes about {plural(tokens, 'token')} of Deep Agents’ own
          guidelines.
        </p>
      ))}
      {unsent > 0 && (
        <p className="jp-Skills-muted">
          The agent reads about {plural(unsent, 'more token')} of skills’
          instructions only on demand.
        </p>
      )}
      {parts.map(({ label, text }) =>
        text ? (
          <Fold key={label} summary={`${label}: the text`}>
            {() => <Verbatim>{text}</Verbatim>}
          </Fold>
        ) : null
      )}
    </>
  );
}

function Counted({ tokens, model, stale }: IProviderCount) {
  return (
    <tr>
      <th scope="row">
        Provider’s count {stale && <Tag tone="warning">changed since</Tag>}
        <span className="jp-Skills-byline jp-Skills-muted">
          {model}, in the last run’s first request, with the conversation
        </span>
      </th>
      <td>{tokens.toLocaleString()}</td>
    </tr>
  );
}

function Parts({ heading, parts }: { heading: string; parts: IContextPart[] }) {
  const swatch = (label: string) => ({
    className: 'jp-Skills-swatch',
    'data-colour': label.split(' ')[0].toLowerCase()
  });
  return (
    <>
      <div className="jp-Skills-bar" aria-hidden>
        {parts.map(({ label, tokens }) => (
          <span
            key={label}
            title={label}
            style={{ flexGrow: tokens }}
            {...swatch(label)}
          />
        ))}
      </div>
      <Figures heading={heading}>
        {parts.map(({ label, tokens }) => (
          <tr key={label}>
            <th scope="row">
              <span {...swatch(label)} /> {label}
            </th>
            <td>{tokens.toLocaleString()}</td>
          </tr>
        ))}
      </Figures>
    </>
  );
}

function Costs({ costs, actions }: ISectionProps & { costs: IContextCost[] }) {
  const [limit, setLimit] = useState(COSTS_AT_FIRST);
  const open = ({ kind, name, path }: IContextCost) =>
    kind === 'memory'
      ? actions.open({ path, served: null })
      : actions.openSkill({ name, path });
  return (
    <>
      <Figures heading="By skill and memory file">
        {costs.slice(0, limit).map(cost => (
          <tr key={cost.path}>
            <th scope="row">
              <Action look="link" action={() => open(cost)}>
                {cost.name}
              </Action>{' '}
              {cost.kind === 'loaded' && <Tag tone="brand">loaded</Tag>}
              {cost.kind === 'memory' && <Tag>memory</Tag>}
            </th>
            <td>{cost.tokens.toLocaleString()}</td>
          </tr>
        ))}
      </Figures>
      {costs.length > limit && (
        <Action look="link" action={() => setLimit(Infinity)}>
          Show all {costs.length.toLocaleString()}
        </Action>
      )}
    </>
  );
}

function Figures(props: React.PropsWithChildren<{ heading: string }>) {
  return (
    <table aria-label={props.heading}>
      <thead>
        <tr>
          <th>{props.heading}</th>
          <th title="Estimated from the text; a model's own count differs">
            ≈&nbsp;Tokens
          </th>
        </tr>
      </thead>
      <tbody>{props.children}</tbody>
    </table>
  );
}
