import React from 'react';

import { Action } from '../../components/common';
import { ISkillSummary } from '../../protocol';
import { propose, test } from '../acts';
import { QueriedCard } from '../card';
import { Notice } from '../head';
import { PageModel, Params } from '../model';
import { useQuery } from '../query';

export interface ITabProps {
  model: PageModel;
  skill: ISkillSummary;
  /** A tab that is not active keeps what was typed in it, and asks the kernel nothing. */
  active: boolean;
}

/** What a verb that only looks says of the skill. */
function VerbCard(props: {
  model: PageModel;
  active: boolean;
  verb: Params<'skill_card'>['verb'];
  onAction?: (subject: string) => Promise<unknown>;
}) {
  const { model, active, verb, onAction } = props;
  const query = useQuery(model, active, 'skill_card', {
    path: model.subject.path,
    verb
  });
  return <QueriedCard query={query} model={model} onAction={onAction} />;
}

export function Overview(props: ITabProps) {
  return <VerbCard {...props} verb="show" />;
}

export function Problems(props: ITabProps) {
  const { model, skill } = props;
  return (
    <>
      {skill.is_fixable && (
        <Notice text="Some of these problems have a safe fix. You can undo it under Changes.">
          <Action
            look="primary"
            waiting={model.isOccupied}
            action={() => repair(model, 'Fixing', 'fix_skill')}
          >
            Fix
          </Action>
        </Notice>
      )}
      <VerbCard {...props} verb="check" />
    </>
  );
}

export function Dependencies(props: ITabProps) {
  const declare = () => repair(props.model, 'Declaring', 'declare_packages');
  return <VerbCard {...props} verb="deps" onAction={declare} />;
}

export function Changes(props: Omit<ITabProps, 'skill'>) {
  const restore = (subject: string) =>
    propose(props.model, 'restore', { subject });
  return <VerbCard {...props} verb="history" onAction={restore} />;
}

export function Tests({ model, skill, active }: ITabProps) {
  const query = useQuery(model, active, 'last_tests', {
    path: model.subject.path
  });
  if (!skill.has_tests) {
    return (
      <p>
        This skill has no tests. Put a <code>test_*.py</code>, a{' '}
        <code>*.test.ts</code> or a notebook in its <code>tests/</code>.
      </p>
    );
  }
  return (
    <>
      <div className="jp-Skills-line">
        <Action
          look="primary"
          waiting={model.isOccupied}
          action={() => test(model)}
        >
          Run Tests
        </Action>
        {!skill.tests && (
          <span className="jp-Skills-muted">
            They have not run in this kernel yet.
          </span>
        )}
      </div>
      {skill.tests?.is_current === false && (
        <Notice
          tone="warning"
          text="Changed since: this result is of an earlier version of the skill, or of a skill that it imports."
        />
      )}
      {skill.tests && <QueriedCard query={query} model={model} />}
    </>
  );
}

async function repair(
  model: PageModel,
  label: string,
  method: 'fix_skill' | 'declare_packages'
): Promise<void> {
  const card = await model.perform(label, method, { path: model.subject.path });
  if (card) {
    model.set({ report: { card } });
  }
}
