import { InputGroup } from '@jupyterlab/ui-components';
import { JSONExt, JSONValue } from '@lumino/coreutils';
import React, { memo, useDeferredValue, useState } from 'react';

import { SidebarModel } from '../model';
import { ISkillRow } from '../protocol';
import {
  Action,
  Fold,
  ISectionProps,
  plural,
  Problems,
  Prose,
  Tag
} from './common';
import { Details } from './details';

/** The skills, by source. The list is one stop for Tab, and the arrow keys move within it. */
export function Skills(props: ISectionProps) {
  const { state, model, actions } = props;
  const [typed, setTyped] = useState('');
  const [focused, setFocused] = useState('');
  const query = useDeferredValue(typed).trim();
  const found = search(state.skills, query);
  // An open skill has been through `check`, which finds more than discovery does.
  const withCheck = (skill: ISkillRow): ISkillRow => {
    const details = state.details[skill.path];
    return details ? { ...skill, problems: details.problems } : skill;
  };
  const troubled = state.sources.some(source => source.problems.length);

  return (
    <>
      <InputGroup
        className="jp-Skills-search"
        type="text"
        aria-label="Search skills"
        placeholder="Search skills"
        rightIcon="ui-components:search"
        value={typed}
        onChange={event => setTyped(event.target.value)}
      />
      <div className="jp-Skills-list" onKeyDown={moveFocus}>
        {state.sources.map(source => {
          const skills = found.filter(skill => skill.source === source.name);
          const stop = skills.find(one => one.path === focused) ?? skills[0];
          const summary = (
            <span title={`${source.path} is kept in ${source.location}`}>
              <b>{source.name}</b>{' '}
              <span className="jp-Skills-muted">
                {plural(skills.length, 'skill')}
              </span>{' '}
              {source.problems.some(
                ({ code }) => code === 'source-unavailable'
              ) && <Tag tone="error">unavailable</Tag>}{' '}
              {source.write === 'deny' && <Tag>read-only</Tag>}
              {source.write === 'interrupt' && <Tag>needs approval</Tag>}
            </span>
          );
          return query && !skills.length ? null : (
            <Fold key={source.name} summary={summary} open>
              {() => (
                <>
                  <Problems problems={source.problems} actions={actions} />
                  <ul aria-label={`Skills in ${source.name}`}>
                    {skills.map(skill => (
                      <li key={skill.path} className="jp-Skills-skill">
                        <Row
                          skill={withCheck(skill)}
                          model={model}
                          open={skill.path === model.selected}
                          tabStop={skill === stop}
                          onFocus={setFocused}
                        />
                        {skill.path === model.selected && (
                          <Details skill={skill} {...props} />
                        )}
                      </li>
                    ))}
                  </ul>
                </>
              )}
            </Fold>
          );
        })}
        {query && !found.length && (
          <p className="jp-Skills-empty">No skill matches “{query}”.</p>
        )}
        {!query && !state.skills.length && !troubled && (
          <Beginning {...props} />
        )}
      </div>
    </>
  );
}

function Beginning({ actions }: ISectionProps) {
  return (
    <div className="jp-Skills-empty">
      <p>
        No skills yet. A skill is a folder with a <code>SKILL.md</code>, such as{' '}
        <code>skills/my-skill/SKILL.md</code>.
      </p>
      <Action look="primary" action={() => actions.newSkill()}>
        New Skill
      </Action>
    </div>
  );
}

interface IRowProps {
  skill: ISkillRow;
  model: SidebarModel;
  open: boolean;
  tabStop: boolean;
  onFocus: (path: string) => void;
}

const Row = memo(
  ({ skill, model, open, tabStop, onFocus }: IRowProps) => {
    const serious = skill.problems.filter(one => one.severity !== 'note');
    const failing = serious.some(one => one.severity === 'error');
    return (
      <button
        className="jp-Skills-row"
        aria-expanded={open}
        tabIndex={tabStop ? 0 : -1}
        onFocus={() => onFocus(skill.path)}
        onClick={() => (model.selected = open ? null : skill.path)}
      >
        <span className="jp-Skills-line">
          <span className="jp-Skills-name">{skill.name}</span>
          {skill.loaded && <Tag tone="brand">loaded</Tag>}
          {skill.broken && <Tag tone="error">does not load</Tag>}
          {!skill.broken && serious.length > 0 && (
            <Tag tone={failing ? 'error' : 'warning'}>
              {plural(serious.length, 'problem')}
            </Tag>
          )}
          {skill.hidden && <Tag>hidden from agents</Tag>}
          {skill.shadowed_by && <Tag>shadowed</Tag>}
          {skill.shadows.length > 0 && <Tag>shadows</Tag>}
        </span>
        <span className="jp-Skills-description">
          {skill.broken ? (
            <Prose>{skill.description}</Prose>
          ) : (
            skill.description
          )}
        </span>
      </button>
    );
  },
  (a, b) =>
    a.open === b.open &&
    a.tabStop === b.tabStop &&
    JSONExt.deepEqual(
      a.skill as unknown as JSONValue,
      b.skill as unknown as JSONValue
    )
);

/** The skills whose name or description holds every word of the query. */
function search(skills: ISkillRow[], query: string): ISkillRow[] {
  const words = query.toLowerCase().split(/\s+/);
  return skills.filter(({ name, description }) => {
    const text = `${name} ${description}`.toLowerCase();
    return words.every(word => text.includes(word));
  });
}

function moveFocus(event: React.KeyboardEvent<HTMLElement>): void {
  const rows = [
    ...event.currentTarget.querySelectorAll<HTMLElement>(
      ':scope > details > summary, .jp-Skills-row'
    )
  ];
  const at = rows.indexOf(event.target as HTMLElement);
  const to = {
    ArrowUp: at - 1,
    ArrowDown: at + 1,
    Home: 0,
    End: rows.length - 1
  }[event.key];
  if (at >= 0 && to !== undefined) {
    event.preventDefault();
    rows[to]?.focus();
  }
}
