import { Time } from '@jupyterlab/coreutils';
import { InputGroup } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import { IChangeFacts } from '../protocol';
import {
  Action,
  Fold,
  ISectionProps,
  plural,
  Progress,
  Tag,
  Verbatim
} from './common';

/** The changes that wait for a person. They stand above the sections, so none is missed. */
export function Requests(props: ISectionProps) {
  const { requests } = props.state;
  return requests.length ? (
    <section aria-label="Requests">
      <h3 aria-live="polite">{plural(requests.length, 'request')} waiting</h3>
      {requests.map(request => (
        <Request key={request.id} request={request} {...props} />
      ))}
    </section>
  ) : null;
}

function Request(props: ISectionProps & { request: IChangeFacts }) {
  const { request, model, actions } = props;
  const { id, action, path, rule } = request;
  const [reason, setReason] = useState('');
  const waiting = model.progress(id) !== null;
  return (
    <article className="jp-Skills-request" aria-label={path}>
      <div>
        <b>{request.who}</b> asks to {action} <code>{path}</code>
      </div>
      <div className="jp-Skills-muted">Waits under {rule}</div>
      <Diff change={request} />
      <div className="jp-Skills-line">
        <Action
          look="primary"
          waiting={waiting}
          action={() => actions.approve(id)}
        >
          Approve
        </Action>
        <Action waiting={waiting} action={() => actions.reject(id, reason)}>
          Reject
        </Action>
        <InputGroup
          type="text"
          aria-label="Reason for rejecting"
          placeholder="Reason"
          title="Why you reject it, if you want to say"
          value={reason}
          onChange={event => setReason(event.target.value)}
        />
      </div>
      <Progress model={model} subject={id} />
    </article>
  );
}

/** The latest changes through the gate, newest first. */
export function History({ state }: ISectionProps) {
  const unread = state.workspace.problems.some(
    ({ code }) => code === 'source-unavailable' || code === 'renamed-source'
  );
  if (!state.history.length) {
    return (
      <p className="jp-Skills-empty">
        {unread
          ? 'The history of a source is not shown. The problem above says why.'
          : 'No changes yet. Writes by agents, magics and this sidebar appear here.'}
      </p>
    );
  }
  return (
    <>
      {state.history.map(change => {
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
          <Fold key={id} summary={summary}>
            {() => (
              <>
                {message && <p>{message}</p>}
                <Diff change={change} />
                <p className="jp-Skills-muted">Change {id}</p>
              </>
            )}
          </Fold>
        );
      })}
      <p className="jp-Skills-muted">
        <code>%skills history</code> shows more, and{' '}
        <code>%skills restore</code> brings a version back.
      </p>
    </>
  );
}

/** Who answered a request, in words that follow who asked. */
function answer({ status, settled_by }: IChangeFacts): string {
  const word = status === 'applied' ? 'approved' : status;
  return settled_by ? `, ${word} by ${settled_by}` : '';
}

function Diff({ change }: { change: IChangeFacts }) {
  // A write is to one file, which is named above, so the two lines that name it again can go.
  const lines = change.diff
    .split('\n')
    .slice(change.action === 'write' ? 2 : 0, -1);
  return (
    <Verbatim>
      {lines.map((line, index) => (
        <span key={index} className="jp-Skills-diffLine" data-sign={line[0]}>
          {line}
        </span>
      ))}
      {!lines.length && 'No line differs.'}
    </Verbatim>
  );
}
