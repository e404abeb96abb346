import React, { memo } from 'react';

import { Actions, report } from '../actions';
import { SidebarModel } from '../model';
import { ISkillRow } from '../protocol';
import { Action, plural, Prose, Tag } from './common';

interface IRowProps {
  skill: ISkillRow;
  actions: Actions;
  progress: ReturnType<SidebarModel['progress']>;
  /** Whether the list around it does not name its source. */
  namesSource: boolean;
  tabStop: boolean;
  onFocus: (path: string) => void;
}

/** Whether a skill has more than notes against it, or tests that fail as it is now. */
export function isTroubled({ problems, tests }: ISkillRow): boolean {
  const fails = tests !== null && !tests.ok && !tests.stale;
  return fails || problems.some(({ severity }) => severity !== 'note');
}

/** A skill in the list. It opens the skill's page, and has Load or Unload beside it. */
export const Row = memo((props: IRowProps) => {
  const { skill, actions, progress } = props;
  const tabIndex = props.tabStop ? 0 : -1;
  return (
    <li className="jp-Skills-skill" onFocus={() => props.onFocus(skill.path)}>
      <button
        className="jp-Skills-row"
        title={skill.description}
        tabIndex={tabIndex}
        onClick={({ detail }) => detail > 1 || report(actions.openSkill(skill))}
      >
        <span className="jp-Skills-line">
          <span className="jp-Skills-name">{skill.name}</span>
          {props.namesSource && (
            <span className="jp-Skills-muted">{skill.source}</span>
          )}
          <Tags skill={skill} />
          {progress === 'queued' && <Tag>queued</Tag>}
        </span>
        <span className="jp-Skills-description">
          {skill.broken ? (
            <Prose>{skill.description}</Prose>
          ) : (
            skill.description
          )}
        </span>
      </button>
      {!skill.broken && !skill.shadowed_by && (
        <Action
          look="link"
          tabIndex={tabIndex}
          waiting={progress !== null}
          action={() =>
            skill.loaded ? actions.unload(skill) : actions.load(skill)
          }
        >
          {skill.loaded ? 'Unload' : 'Load'}
        </Action>
      )}
    </li>
  );
});

function Tags({ skill }: { skill: ISkillRow }) {
  const { tests, fork } = skill;
  const serious = skill.problems.filter(one => one.severity !== 'note');
  const failing = serious.some(one => one.severity === 'error');
  const isBehind = fork === 'behind' || fork === 'diverged';
  return (
    <>
      {skill.loaded && <Tag tone="brand">loaded</Tag>}
      {skill.broken && <Tag tone="error">does not load</Tag>}
      {!skill.broken && serious.length > 0 && (
        <Tag tone={failing ? 'error' : 'warning'}>
          {plural(serious.length, 'problem')}
        </Tag>
      )}
      {tests?.stale && <Tag>changed since tests</Tag>}
      {tests && !tests.stale && (
        <Tag tone={tests.ok ? 'good' : 'error'}>{tests.summary}</Tag>
      )}
      {skill.unreviewed && <Tag tone="warning">not reviewed</Tag>}
      {skill.hidden && <Tag>hidden from agents</Tag>}
      {!skill.model_invocable && <Tag>not offered</Tag>}
      {skill.shadowed_by && <Tag>shadowed</Tag>}
      {skill.shadows.length > 0 && <Tag>{fork ? 'fork' : 'shadows'}</Tag>}
      {isBehind && <Tag tone="warning">original changed</Tag>}
    </>
  );
}
