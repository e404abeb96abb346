import { Button } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import { Actions, report } from '../actions';
import { SidebarModel } from '../model';
import { IProblemView, ISkillRow, ISourceRow, IState } from '../protocol';

export interface ISectionProps {
  state: IState;
  model: SidebarModel;
  actions: Actions;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

type Mode = ISkillRow['write'];

export type Tone = 'plain' | 'brand' | 'good' | 'warning' | 'error';

/** A word or two about a thing. The colour only repeats what the words say. */
export function Tag(props: React.PropsWithChildren<{ tone?: Tone }>) {
  return (
    <span className="jp-Skills-tag" data-tone={props.tone}>
      {props.children}
    </span>
  );
}

export function ModeTag({ mode }: { mode: Mode }) {
  const tones = { allow: 'good', interrupt: 'warning', deny: 'error' } as const;
  return <Tag tone={tones[mode]}>{mode}</Tag>;
}

export function readMode(skill: ISkillRow): Mode {
  return skill.hidden ? 'deny' : 'allow';
}

interface IActionProps {
  action: () => Promise<unknown> | void;
  /** `link` is for an action in running text. */
  look?: 'plain' | 'primary' | 'warning' | 'link';
  /** Names the action for a screen reader, where its text alone would not. */
  label?: string;
  waiting?: boolean;
  tabIndex?: number;
}

/** A button. One that waits is not `disabled`, which would take the keyboard's focus from it. */
export function Action(props: React.PropsWithChildren<IActionProps>) {
  const shared = {
    'aria-label': props.label,
    'aria-disabled': props.waiting,
    // The second click of a double click may land on whatever has taken the first's place.
    onClick: ({ detail }: React.MouseEvent) =>
      props.waiting || detail > 1 || report(Promise.resolve(props.action())),
    tabIndex: props.tabIndex,
    children: props.children
  };
  return props.look === 'link' ? (
    <button className="jp-Skills-link" {...shared} />
  ) : (
    <Button className="jp-Skills-button" data-look={props.look} {...shared} />
  );
}

/** Says that an action is queued behind a cell, or under way. */
export function Progress(props: { model: SidebarModel; subject: string }) {
  const progress = props.model.progress(props.subject);
  return (
    <span className="jp-Skills-muted" role="status">
      {progress === 'queued' && 'Queued until the kernel is free'}
      {progress === 'working' && 'Working…'}
    </span>
  );
}

/** A disclosure that draws its content only while it is open. */
export function Fold(props: {
  summary: React.ReactNode;
  open?: boolean;
  children: () => React.ReactNode;
}) {
  const [open, setOpen] = useState(props.open ?? false);
  return (
    <details
      className="jp-Skills-fold"
      open={open}
      onToggle={event => {
        event.stopPropagation();
        setOpen(event.currentTarget.open);
      }}
    >
      <summary>{props.summary}</summary>
      {open && props.children()}
    </details>
  );
}

/** Text as it is, in a box. */
export function Verbatim(props: React.PropsWithChildren) {
  return <pre className="jp-Skills-verbatim">{props.children}</pre>;
}

/** A message, with what it has in backticks set as code. */
export function Prose({ children }: { children: string }): React.ReactNode {
  return children
    .split(/`([^`\n]+)`/)
    .map((text, index) => (index % 2 ? <code key={index}>{text}</code> : text));
}

export function isDown({ problems }: ISourceRow): boolean {
  return problems.some(({ code }) => code === 'source-unavailable');
}

/** The problems of the sources that cannot be read, in whose sections something may be missing. */
export function gaps({ workspace }: IState): IProblemView[] {
  return workspace.problems.filter(
    ({ code }) => code === 'source-unavailable' || code === 'renamed-source'
  );
}

export function Problems(props: {
  problems: IProblemView[];
  actions: Actions;
}): React.ReactNode {
  return props.problems.map((problem, index) => {
    const { path, line, place, severity, message, code } = problem;
    const where = line ? `${path}:${line}` : path;
    return (
      <div key={index} className="jp-Skills-problem" data-severity={severity}>
        {place.path === null && place.served === null ? (
          where
        ) : (
          <Action look="link" action={() => props.actions.open(place, line)}>
            {where}
          </Action>
        )}{' '}
        <span className="jp-Skills-muted">
          {severity} · {code}
        </span>
        <div>
          <Prose>{message}</Prose>
        </div>
      </div>
    );
  });
}
