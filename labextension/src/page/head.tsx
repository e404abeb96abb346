import React from 'react';

import { Actions, OPEN_SKILL } from '../actions';
import { Action, plural, Tag, Tone } from '../components/common';
import { ISkillSummary } from '../protocol';
import { fork, propose, publish } from './acts';
import { PageModel } from './model';

interface IHeadProps {
  model: PageModel;
  actions: Actions;
  skill?: ISkillSummary | null;
}

/** The skill's name, where it is, and the actions on it as a whole. */
export function Head({ model, actions, skill }: IHeadProps) {
  const { name, path, root } = model.subject;
  const { row } = model;
  const usable = model.isInSidebar && row && !row.broken && !row.shadowed_by;
  const button = (label: string, action: () => Promise<unknown>) => (
    <Action action={action} waiting={model.isOccupied}>
      {label}
    </Action>
  );
  return (
    <header className="jp-SkillPage-head">
      <div>
        <h1>{skill?.name ?? name}</h1>{' '}
        {row?.loaded && <Tag tone="brand">loaded</Tag>}{' '}
        <span role="status">
          {model.link?.busy && !model.work && (
            <Tag>kernel busy: this page may be behind</Tag>
          )}
        </span>
        <div className="jp-Skills-muted">
          {skill?.location ?? path} in the workspace {root}
        </div>
      </div>
      {skill && (
        <div className="jp-Skills-line" role="group" aria-label="Actions">
          <Action action={() => model.openFile(skill.manifest)}>Edit</Action>
          {usable &&
            button(row.loaded ? 'Unload' : 'Load', () =>
              row.loaded ? actions.unload(row) : actions.load(row)
            )}
          {usable &&
            row.entrypoint &&
            button('Insert Import', () => actions.insertImport(row))}
          {skill.fork_targets.length > 0 &&
            button('Fork', () => fork(model, skill))}
          {skill.publish_targets.length > 0 &&
            button('Publish…', () => publish(model, skill))}
          {skill.can_update &&
            button('Update…', () => propose(model, 'update'))}
          {button('Remove…', () => propose(model, 'remove'))}
        </div>
      )}
    </header>
  );
}

/** A sentence that stands out, and what can be done about it. */
export function Notice(
  props: React.PropsWithChildren<{ tone?: Tone; text: React.ReactNode }>
) {
  return (
    <div className="jp-SkillPage-notice" data-tone={props.tone}>
      <p>{props.text}</p>
      {props.children}
    </div>
  );
}

/** Names the files whose edits no action sees until they are saved. */
export function Edits({ model }: { model: PageModel }) {
  const names = model.edits.map(({ name }) => name);
  const meaning = model.review
    ? 'This preview is of the saved files, and leaves those edits out.'
    : 'This page shows, tests and publishes only the saved files.';
  return (
    names.length > 0 && (
      <Notice
        tone="warning"
        text={`You have unsaved edits in ${names.join(', ')}. ${meaning}`}
      >
        <Action waiting={model.work !== null} action={() => model.saveEdits()}>
          {names.length > 1 ? 'Save All' : 'Save'}
        </Action>
      </Notice>
    )
  );
}

/** What a person has to know about a skill, whichever tab is open. */
export function Notices({
  model,
  skill
}: {
  model: PageModel;
  skill: ISkillSummary;
}) {
  const { unreviewed, shadowed_by, fork } = skill;
  const waiting = model.isOccupied;
  const isBehind = fork?.state === 'behind' || fork?.state === 'diverged';
  return (
    <>
      {!model.review && <Edits model={model} />}
      {skill.is_broken && (
        <Notice
          tone="error"
          text="This skill does not load, so no agent has it."
        />
      )}
      {shadowed_by && (
        <Notice
          text={`Agents and imports get ${shadowed_by}, which has the same name.`}
        >
          <Action
            action={() =>
              model.commands.execute(OPEN_SKILL, {
                ...model.subject,
                path: shadowed_by
              })
            }
          >
            Open That One
          </Action>
        </Notice>
      )}
      {unreviewed.length > 0 && (
        <Notice
          tone="warning"
          text={`Nobody has reviewed ${plural(unreviewed.length, 'file')} of this skill, so its Python runs only in the sandbox.`}
        >
          <Action waiting={waiting} action={() => propose(model, 'trust')}>
            Review and Trust…
          </Action>
        </Notice>
      )}
      {fork && (
        <Notice tone={isBehind ? 'warning' : undefined} text={fork.sentence}>
          {isBehind && (
            <Action waiting={waiting} action={() => propose(model, 'update')}>
              Update Fork…
            </Action>
          )}
          {(fork.state === 'same' || fork.state === 'behind') && (
            <Action waiting={waiting} action={() => propose(model, 'remove')}>
              Remove Fork…
            </Action>
          )}
        </Notice>
      )}
    </>
  );
}
