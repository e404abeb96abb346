import React from 'react';

import { IAgentFacts } from '../protocol';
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

function Agent({ agent }: { agent: IAgentFacts }) {
  const unseen = Object.entries(agent.unseen);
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
          {unseen.length > 0 && (
            <li className="jp-Skills-muted">
              <Fold summary={`Does not see ${plural(unseen.length, 'skill')}`}>
                {() => (
                  <ul className="jp-Skills-branch">
                    {unseen.map(([path, why]) => (
                      <li key={path}>
                        {path}: {why}
                      </li>
                    ))}
                  </ul>
                )}
              </Fold>
            </li>
          )}
        </ul>
      )}
    </Fold>
  );
}
