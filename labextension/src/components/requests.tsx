import { InputGroup } from '@jupyterlab/ui-components';
import React, { useEffect, useLayoutEffect, useRef, useState } from 'react';

import { report } from '../actions';
import { IChangeFacts } from '../protocol';
import { Action, gaps, ISectionProps, Problems, Progress } from './common';
import { ChangeDiff } from './diff';

/** A request takes no answer for this long after it has come into view or moved. */
const SETTLE_MS = 600;

/** What waits for a person: runs that can go on, and changes that need an answer. */
export function Requests(props: ISectionProps) {
  const { state, model, actions } = props;
  const { requests, resumable } = state;
  const unread = gaps(state);
  const layout = JSON.stringify([requests.map(({ id }) => id), resumable]);
  return (
    <>
      {resumable.length > 0 && (
        <section className="jp-Skills-request" aria-label="Paused runs">
          {resumable.map(({ conversation, agent, prompt }) => (
            <p key={conversation}>
              A run of <b>{agent}</b> is paused, and its requests are settled:{' '}
              <q>{prompt}</q>
            </p>
          ))}
          <Action
            look="primary"
            waiting={model.busy}
            action={() => actions.resume()}
          >
            Resume
          </Action>
        </section>
      )}
      {requests.map(request => (
        <Request key={request.id} {...{ request, layout }} {...props} />
      ))}
      <Problems problems={unread} actions={actions} />
      {!requests.length && !resumable.length && !unread.length && (
        <p className="jp-Skills-empty">
          No request is open. A write under an <code>interrupt</code> rule waits
          here for your answer.
        </p>
      )}
    </>
  );
}

function Request(
  props: ISectionProps & { request: IChangeFacts; layout: string }
) {
  const { request, layout, model, actions } = props;
  const { id, action, path, rule } = request;
  const [reason, setReason] = useState('');
  const article = useRef<HTMLElement>(null);
  const end = useRef<HTMLDivElement>(null);
  const isRead = useHasBeenSeen(end);
  const isStill = useIsStill(`${layout} ${isRead}`);
  const waiting = model.progress(id) !== null || !isStill;
  useFocusHandover(article);

  const readOn = () => {
    const section = article.current?.closest('.jp-Skills-section');
    section?.scrollBy(0, section.clientHeight * 0.7);
  };
  return (
    <article
      className="jp-Skills-request"
      aria-label={path}
      tabIndex={-1}
      ref={article}
    >
      <div>
        <b>{request.who}</b> asks to {action} <code>{path}</code>
      </div>
      <div className="jp-Skills-description" title={rule ?? undefined}>
        Waits under {rule}
      </div>
      <ChangeDiff change={request} />
      <div className="jp-Skills-answer">
        {!isRead && (
          <div>
            <Action look="link" action={readOn}>
              Read to the end to approve ↓
            </Action>
          </div>
        )}
        <div className="jp-Skills-line">
          <Action
            look="primary"
            waiting={waiting || !isRead}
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
            title="Why you reject it, if you want to say. Enter rejects."
            value={reason}
            onChange={event => setReason(event.target.value)}
            onKeyDown={({ key, nativeEvent }) => {
              if (key === 'Enter' && !nativeEvent.isComposing) {
                report(actions.reject(id, reason));
              }
            }}
          />
        </div>
        <Progress model={model} subject={id} />
      </div>
      <div className="jp-Skills-end" ref={end} />
    </article>
  );
}

/** Whether an element has ever been on screen. */
function useHasBeenSeen(element: React.RefObject<HTMLElement>): boolean {
  const [isSeen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(entries => {
      if (entries.some(entry => entry.isIntersecting)) {
        setSeen(true);
      }
    });
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, [element]);
  return isSeen;
}

/** Whether a value has stayed the same for `SETTLE_MS`. */
function useIsStill(value: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = window.setTimeout(() => setSettled(value), SETTLE_MS);
    return () => window.clearTimeout(timer);
  }, [value]);
  return settled === value;
}

/** When an answered request goes, the keyboard moves to the next one, and not to its buttons. */
function useFocusHandover(article: React.RefObject<HTMLElement>): void {
  useLayoutEffect(() => {
    const node = article.current!;
    return () => {
      const next = node.nextElementSibling ?? node.previousElementSibling;
      if (node.contains(document.activeElement)) {
        (next as HTMLElement | null)?.focus();
      }
    };
  }, [article]);
}
