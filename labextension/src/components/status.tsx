import { PathExt } from '@jupyterlab/coreutils';
import React from 'react';

import { Actions } from '../actions';
import { SidebarModel } from '../model';
import { Action, Problems } from './common';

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

/** Whose skills these are, or why there are none to show. */
export function Status(props: { model: SidebarModel; actions: Actions }) {
  const { model, actions } = props;
  const { state, phase, busy } = model;
  if (!state) {
    const waiting = phase === 'connecting' || phase === 'ready';
    const [heading, advice] =
      ABSENCES[waiting ? (busy ? 'busy' : 'connecting') : phase];
    return (
      <div className="jp-Skills-absence" role="status">
        <h3>{heading}</h3>
        <p>{advice}</p>
        {phase === 'no-package' && (
          <Action action={() => Promise.resolve(model.refresh())}>
            Try Again
          </Action>
        )}
      </div>
    );
  }
  const { root, user, problems } = state.workspace;
  const notebook = PathExt.basename(model.notebook?.context.path ?? '');
  return (
    <>
      <div className="jp-Skills-origin" role="status">
        {busy ? (
          <span>Kernel busy: actions are queued</span>
        ) : (
          <span
            title={`The workspace of ${notebook} is ${root}. You are ${user}.`}
          >
            <b>{root.split(/[\\/]/).pop()}</b> · {notebook}
          </span>
        )}
      </div>
      <Problems problems={problems} actions={actions} />
      {!state.usable && (
        <p className="jp-Skills-empty">
          The skills come back once this is mended.
        </p>
      )}
    </>
  );
}
