import React from 'react';

import { Tag } from '../../components/common';
import { ISkillSummary } from '../../protocol';
import { PageModel, Tab, TABS } from '../model';
import {
  Changes,
  Dependencies,
  ITabProps,
  Overview,
  Problems,
  Tests
} from './cards';
import { Evals } from './evals';
import { Run } from './run';

const PANELS: Record<Tab, React.FC<ITabProps>> = {
  overview: Overview,
  problems: Problems,
  dependencies: Dependencies,
  run: Run,
  tests: Tests,
  evals: Evals,
  changes: Changes
};

/** The tabs that a skill has, and the one that is open. */
function tabsOf(model: PageModel, skill: ISkillSummary): [readonly Tab[], Tab] {
  const tabs: readonly Tab[] = skill.is_broken ? ['problems', 'changes'] : TABS;
  return [tabs, tabs.includes(model.tab) ? model.tab : tabs[0]];
}

interface ITabsProps {
  model: PageModel;
  skill: ISkillSummary;
  /** Ties the tabs to their panels. */
  id: string;
}

export function TabBar({ model, skill, id }: ITabsProps) {
  const [tabs, open] = tabsOf(model, skill);
  const choose = (tab: Tab) => {
    if (!model.review) {
      model.set({ tab, report: null });
      document.getElementById(`${id}${tab}`)?.focus();
    }
  };
  const onKeyDown = (event: React.KeyboardEvent) => {
    const at = tabs.indexOf(open);
    const places: Record<string, number> = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      Home: 0,
      End: -1
    };
    if (event.key in places) {
      event.preventDefault();
      choose(tabs[(places[event.key] + tabs.length) % tabs.length]);
    }
  };
  return (
    <div
      className="jp-SkillPage-tabs"
      role="tablist"
      aria-label={skill.name}
      onKeyDown={onKeyDown}
    >
      {tabs.map(tab => (
        <button
          key={tab}
          id={`${id}${tab}`}
          role="tab"
          aria-selected={tab === open}
          aria-disabled={model.review !== null}
          aria-controls={`${id}${tab}-panel`}
          tabIndex={tab === open ? 0 : -1}
          onClick={() => choose(tab)}
        >
          {tab[0].toUpperCase() + tab.slice(1)}{' '}
          <Badge tab={tab} skill={skill} />
        </button>
      ))}
    </div>
  );
}

/** Every panel stays mounted, so that a form keeps what was typed in it. */
export function TabPanels({
  model,
  skill,
  id,
  hidden
}: ITabsProps & { hidden: boolean }) {
  const [tabs, open] = tabsOf(model, skill);
  return TABS.map(tab => {
    const Panel = PANELS[tab];
    const active = tab === open && !hidden;
    return (
      <div
        key={tab}
        id={`${id}${tab}-panel`}
        role="tabpanel"
        aria-labelledby={tabs.includes(tab) ? `${id}${tab}` : undefined}
        hidden={!active}
      >
        <Panel model={model} skill={skill} active={active} />
      </div>
    );
  });
}

function Badge({ tab, skill }: { tab: Tab; skill: ISkillSummary }) {
  const { problems, tests } = skill;
  if (tab === 'problems' && problems) {
    return <Tag tone={skill.has_errors ? 'error' : 'warning'}>{problems}</Tag>;
  }
  if (tab === 'tests' && tests) {
    return tests.is_current ? (
      <Tag tone={tests.ok ? 'good' : 'error'}>{tests.summary}</Tag>
    ) : (
      <Tag tone="warning">changed since</Tag>
    );
  }
  return null;
}
