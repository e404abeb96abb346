import { Time } from '@jupyterlab/coreutils';
import React from 'react';

import { IChangeFacts } from '../protocol';
import {
  Action,
  Fold,
  gaps,
  ISectionProps,
  Problems,
  Progress,
  Tag
} from './common';
import { ChangeDiff } from './diff';

/** The latest changes through the gate, newest first. */
export function History(props: ISectionProps) {
  const { state, actions } = props;
  const unread = gaps(state);
  return (
    <>
      <Problems problems={unread} actions={actions} />
      {state.history.map(change => (
        <Change key={change.id} change={change} {...props} />
      ))}
      {state.history.length > 0 && (
        <p className="jp-Skills-muted">
          <code>%skills history</code> shows more.
        </p>
      )}
      {!state.history.length && !unread.length && (
        <p className="jp-Skills-empty">
          No changes yet. Writes by agents, magics and this sidebar appear here.
        </p>
      )}
    </>
  );
}

function Change(props: ISectionProps & { change: IChangeFacts }) {
  const { change, model, actions } = props;
  const { id, action, path, status, at, message } = change;
  const summary = (
    <span>
      {path} {status !== 'applied' && <Tag tone="warning">{status}</Tag>}
      <span className="jp-Skills-byline jp-Skills-muted">
        {action} by {change.who}
        {answer(change)}, {Time.format(at)}
      </span>
    </span>
  );
  return (
    <Fold summary={summary}>
      {() => (
        <>
          <div className="jp-Skills-line">
            {status === 'applied' && action !== 'trust' && (
              <Action
                waiting={model.progress(id) !== null}
                action={() => actions.restore(id)}
              >
                Restore
              </Action>
            )}
            <span className="jp-Skills-muted">Change {id}</span>
            <Progress model={model} subject={id} />
          </div>
          {message && <p>{message}</p>}
          <ChangeDiff change={change} />
        </>
      )}
    </Fold>
  );
}

/** Who answered a request, in words that follow who asked. */
function answer({ status, settled_by }: IChangeFacts): string {
  const word = status === 'applied' ? 'approved' : status;
  return settled_by ? `, ${word} by ${settled_by}` : '';
}
