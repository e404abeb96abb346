import { PathExt } from '@jupyterlab/coreutils';
import { CommandToolbarButtonComponent } from '@jupyterlab/ui-components';
import { CommandRegistry } from '@lumino/commands';
import React from 'react';

import { Actions } from '../actions';
import { IWatchedJob, titleOf } from '../jobs';
import { SidebarModel } from '../model';
import { Action, isDown, Problems, Tag } from './common';

/** The commands that have a button beside the workspace's name. */
export const CommandIDs = {
  newSkill: 'skills:new-skill',
  install: 'jupyter-skills:install-skill',
  refresh: 'skills:refresh'
};

/** A heading and the way out, for each reason to have nothing to show. */
const ABSENCES = {
  'no-notebook': [
    'No notebook',
    'Open a notebook to see the skills of its workspace.'
  ],
  'no-kernel': [
    'No kernel',
    'Select a Python kernel for this notebook to see its skills.'
  ],
  connecting: ['Connecting…', 'Waiting for the notebook’s kernel.'],
  busy: [
    'The kernel is busy',
    'The skills appear when the running cell ends. Interrupt the kernel to see them now.'
  ],
  restarting: ['Restarting…', 'The skills come back with the kernel.'],
  dead: ['The kernel has stopped', 'Restart it from the Kernel menu.'],
  'not-python': [
    'Not a Python kernel',
    'Select a Python kernel for this notebook to see its skills.'
  ],
  'no-package': [
    'This kernel lacks jupyter-skills',
    'Install it in the kernel’s environment, from its folder or git URL, and restart the kernel. ' +
      'If it is installed, run %load_ext jupyter_skills in a cell.'
  ],
  'other-version': [
    'The versions differ',
    'Install the same version of jupyter-skills for the server and the kernel, restart the kernel and reload this page.'
  ]
};

interface IStatusProps {
  model: SidebarModel;
  actions: Actions;
  commands: CommandRegistry;
}

/** Whose skills these are, and why there are none to show if there are not. */
export function Status(props: IStatusProps) {
  const { model, actions } = props;
  const { state } = model;
  return (
    <>
      {model.notebook && <Origin {...props} />}
      {!state && <Absence model={model} />}
      {state?.usable === false && (
        <>
          <Problems problems={state.workspace.problems} actions={actions} />
          <p className="jp-Skills-empty">
            The skills come back once this is fixed.
          </p>
        </>
      )}
    </>
  );
}

function Origin({ model, commands }: IStatusProps) {
  const { workspace, state, busy, job } = model;
  const notebook = model.notebook?.context.path ?? '';
  const down = state?.sources.filter(isDown);
  const title = workspace
    ? `The workspace of ${notebook} is ${workspace.root}. You are ${workspace.user}.`
    : undefined;
  return (
    <div className="jp-Skills-origin">
      <div className="jp-Skills-whose" title={title}>
        <b>{workspace?.label ?? (PathExt.dirname(notebook) || 'Skills')}</b>
        <span className="jp-Skills-description" role="status">
          {busy && state
            ? job
              ? `${titleOf(job)}…`
              : 'Kernel busy: actions wait'
            : PathExt.basename(notebook)}
        </span>
        {down?.map(({ name }) => (
          <Tag key={name} tone="error">
            {name} is unavailable
          </Tag>
        ))}
      </div>
      {busy && state && job && (
        <Action look="link" action={() => model.interrupt()}>
          Stop
        </Action>
      )}
      {Object.values(CommandIDs)
        .filter(id => commands.hasCommand(id))
        .map(id => (
          <CommandToolbarButtonComponent
            key={id}
            {...{ commands, id }}
            args={{ toolbar: true }}
            label=""
          />
        ))}
    </div>
  );
}

function Absence({ model }: { model: SidebarModel }) {
  const { phase, busy, job } = model;
  const waiting = phase === 'connecting' || phase === 'ready';
  const [heading, advice] = job
    ? describe(job)
    : ABSENCES[waiting ? (busy ? 'busy' : 'connecting') : phase];
  return (
    <div className="jp-Skills-absence" role="status">
      <h3>{heading}</h3>
      <p>{advice}</p>
      {job && <Action action={() => model.interrupt()}>Stop</Action>}
      {phase === 'no-package' && (
        <Action action={() => model.refresh()}>Try Again</Action>
      )}
    </div>
  );
}

function describe(job: IWatchedJob): string[] {
  const { done, total } = job.progress;
  const runs = total ? `${done} of ${total} runs are done. ` : '';
  return [`${titleOf(job)}…`, `${runs}The skills appear when it ends.`];
}
