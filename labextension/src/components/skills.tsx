import { InputGroup } from '@jupyterlab/ui-components';
import React, { useEffect, useState } from 'react';

import { report } from '../actions';
import { ISkillRow, ISourceRow } from '../protocol';
import {
  Action,
  Fold,
  gaps,
  isDown,
  ISectionProps,
  plural,
  Problems,
  Tag
} from './common';
import { Elsewhere } from './elsewhere';
import { isTroubled, Row } from './row';
import { useSearch } from './search';

const FILTERS = {
  Loaded: (skill: ISkillRow) => skill.loaded,
  Problems: isTroubled
};
type Filter = keyof typeof FILTERS;

/** The skills: by source, or as one ranked list while they are searched or filtered. */
export function Skills(props: ISectionProps) {
  const { state, model, actions } = props;
  const [typed, setTyped] = useState('');
  const [filter, setFilter] = useState<Filter | null>(null);
  const [entered, setEntered] = useState(false);
  const query = typed.trim();
  const { found, isFinal } = useSearch(model, state.skills, query);
  const shown = filter ? found.filter(FILTERS[filter]) : found;
  const isNarrowed = query !== '' || filter !== null;
  const unchecked = filter === 'Problems' ? state.unchecked : 0;

  // Enter may come before the kernel's ranking does.
  useEffect(() => {
    if (entered && (isFinal || !query || model.busy)) {
      setEntered(false);
      if (isNarrowed && shown.length) {
        report(actions.openSkill(shown[0]));
      }
    }
  }, [entered, isFinal, query, model.busy, isNarrowed, shown, actions]);

  const hasUnchecked = unchecked > 0;
  useEffect(() => {
    if (hasUnchecked) {
      report(model.call('check_all', {}));
    }
  }, [hasUnchecked, model]);

  const onSearchKey = (event: React.KeyboardEvent<HTMLElement>) => {
    if (event.key === 'Enter' && !event.nativeEvent.isComposing) {
      setEntered(true);
    } else if (event.key === 'Escape') {
      setTyped('');
    } else if (event.key === 'ArrowDown') {
      event.preventDefault();
      const section = event.currentTarget.closest('.jp-Skills-section');
      section?.querySelector<HTMLElement>('.jp-Skills-row')?.focus();
    }
  };

  return (
    <>
      <div className="jp-Skills-search">
        <InputGroup
          type="text"
          aria-label="Search skills"
          placeholder="Search skills"
          rightIcon="ui-components:search"
          value={typed}
          onChange={event => setTyped(event.target.value)}
          onKeyDown={onSearchKey}
        />
        <div className="jp-Skills-line" role="group" aria-label="Filters">
          {(Object.keys(FILTERS) as Filter[]).map(name => (
            <button
              key={name}
              className="jp-Skills-filter"
              aria-pressed={filter === name}
              onClick={() => setFilter(filter === name ? null : name)}
            >
              {name}
            </button>
          ))}
          <span className="jp-Skills-muted" role="status">
            {isNarrowed && plural(shown.length, 'skill')}
            {hasUnchecked && `; checking ${unchecked.toLocaleString()}…`}
          </span>
        </div>
      </div>
      <div className="jp-Skills-list" onKeyDown={moveFocus}>
        {isNarrowed ? (
          <Rows label="Matching skills" skills={shown} namesSource {...props} />
        ) : (
          <Sources {...props} />
        )}
        {query && !shown.length && (isFinal || model.busy) && (
          <p className="jp-Skills-empty">No skill matches “{query}”.</p>
        )}
      </div>
    </>
  );
}

function Sources(props: ISectionProps) {
  const { state, actions } = props;
  const isWell = !state.sources.some(source => source.problems.length);
  // A source that is down has its problem in its own place.
  const down = gaps(state).filter(({ code }) => code === 'source-unavailable');
  const problems = state.workspace.problems.filter(
    one => isWell || !down.includes(one)
  );
  return (
    <>
      <Problems problems={problems} actions={actions} />
      {state.sources.map(source => (
        <Source key={source.name} source={source} {...props} />
      ))}
      {!state.skills.length && isWell && (
        <div className="jp-Skills-empty">
          <p>
            No skills yet. A skill is a folder with a <code>SKILL.md</code>,
            such as <code>skills/my-skill/SKILL.md</code>.
          </p>
          <Action look="primary" action={() => actions.newSkill()}>
            New Skill
          </Action>
        </div>
      )}
      <Elsewhere {...props} />
    </>
  );
}

function Source(props: ISectionProps & { source: ISourceRow }) {
  const { source, state, actions } = props;
  const skills = state.skills.filter(skill => skill.source === source.name);
  const summary = (
    <span title={`${source.path} is kept in ${source.location}`}>
      <b>{source.name}</b>{' '}
      {isDown(source) ? (
        <Tag tone="error">unavailable</Tag>
      ) : (
        <span className="jp-Skills-muted">
          {plural(skills.length, 'skill')}
        </span>
      )}{' '}
      {source.write === 'deny' && <Tag>read-only</Tag>}
      {source.write === 'interrupt' && <Tag>needs approval</Tag>}
    </span>
  );
  return (
    <Fold summary={summary} open>
      {() => (
        <>
          <Problems problems={source.problems} actions={actions} />
          <Rows label={`Skills in ${source.name}`} skills={skills} {...props} />
        </>
      )}
    </Fold>
  );
}

/** One row at a time is a stop for Tab, and the arrow keys move among them. */
function Rows(
  props: ISectionProps & {
    label: string;
    skills: ISkillRow[];
    namesSource?: boolean;
  }
) {
  const { skills, model, actions, namesSource = false } = props;
  const [focused, setFocused] = useState('');
  const stop = skills.find(skill => skill.path === focused) ?? skills[0];
  return (
    <ul aria-label={props.label}>
      {skills.map(skill => (
        <Row
          key={skill.path}
          {...{ skill, actions, namesSource }}
          progress={model.progress(skill.path)}
          tabStop={skill === stop}
          onFocus={setFocused}
        />
      ))}
    </ul>
  );
}

function moveFocus(event: React.KeyboardEvent<HTMLElement>): void {
  const rows = [
    ...event.currentTarget.querySelectorAll<HTMLElement>(
      ':scope > details > summary, .jp-Skills-row'
    )
  ];
  const target = event.target as HTMLElement;
  const at = rows.findIndex(
    row => row === target || row === target.previousElementSibling
  );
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
