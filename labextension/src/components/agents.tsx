import React from 'react';

import { IAgent } from '../protocol';
import { Fold, ISectionProps, plural } from './common';

/** Who sees which skill, and why: the main agent, with its subagents below it. */
export function Agents({ state }: ISectionProps) {
  const [main, ...subagents] = state.agents;
  return main ? (
    <>
      <Agent agent={main} />
      <ul className="jp-Skills-branch" aria-label="Subagents">
        {subagents.map(agent => (
          <li key={agent.name}>
            <Agent agent={agent} />
          </li>
        ))}
      </ul>
    </>
  ) : null;
}

function Agent({ agent }: { agent: IAgent }) {
  const summary = (
    <span>
      <b>{agent.name}</b> sees {plural(agent.skills.length, 'skill')}
      <span className="jp-Skills-byline jp-Skills-muted">{agent.reason}</span>
    </span>
  );
  return (
    <Fold summary={summary}>
      {() => (
        <ul className="jp-Skills-branch">
          {agent.skills.map(path => (
            <li key={path}>{path}</li>
          ))}
          {Object.entries(agent.unseen).map(([path, why]) => (
            <li key={path} className="jp-Skills-muted">
              not {path}: {why}
            </li>
          ))}
        </ul>
      )}
    </Fold>
  );
}
