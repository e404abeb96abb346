import React, { useEffect, useRef } from 'react';

import { Action } from '../components/common';
import { propose } from './acts';
import { Card, Failure } from './card';
import { Edits, Notice } from './head';
import { IReport, IReview, isStop, IWork, PageModel } from './model';

/** Says that an action is queued or under way, and offers to stop it. */
export function Work({ model, work }: { model: PageModel; work: IWork }) {
  const { label, link, progress } = work;
  const isQueued = !progress && link.busy;
  return (
    <>
      <Notice
        tone="brand"
        text={isQueued ? 'Waiting until the kernel is free…' : `${label}…`}
      >
        {progress && progress.total > 0 && (
          <>
            <progress
              aria-label="Runs done"
              value={progress.done}
              max={progress.total}
            />
            <span aria-hidden>
              {progress.done} of {progress.total} runs
            </span>
          </>
        )}
        {progress && <Action action={() => model.stop()}>Stop</Action>}
      </Notice>
      {progress?.output && <Output text={progress.output} />}
    </>
  );
}

/** How the last action ended. */
export function Report({
  model,
  report,
  onClose
}: {
  model: PageModel;
  report: IReport;
  onClose: () => Promise<unknown> | void;
}) {
  const { card, error, output, undo, next } = report;
  return (
    <section className="jp-SkillPage-report" aria-label="Result">
      <div>
        {card && <Card card={card} model={model} />}
        {error && (isStop(error) ? <p>Stopped.</p> : <Failure error={error} />)}
        {output && <Output text={output} />}
        {next && (
          <Action look="primary" waiting={model.isOccupied} action={next.act}>
            {next.label}
          </Action>
        )}
      </div>
      {undo && (
        <Action
          waiting={model.isOccupied}
          action={() => propose(model, 'restore', { subject: undo })}
        >
          Undo…
        </Action>
      )}
      <Action action={onClose}>{next ? 'Discard' : 'Close'}</Action>
    </section>
  );
}

/** What an action would do. The button that does it comes after all that there is to read. */
export function Review({
  model,
  review
}: {
  model: PageModel;
  review: IReview;
}) {
  const { title, confirm, caution, proposal } = review;
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    const before = document.activeElement as HTMLElement | null;
    const page = heading.current?.closest<HTMLElement>('.jp-SkillPage-body');
    heading.current?.focus();
    return () =>
      (before?.isConnected && before !== document.body
        ? before
        : page
      )?.focus();
  }, []);
  return (
    <section
      className="jp-SkillPage-review"
      aria-label={title}
      onKeyDown={event => event.key === 'Escape' && model.dismiss()}
    >
      <h2 ref={heading} tabIndex={-1}>
        {title}
      </h2>
      <Card card={proposal.card} model={model} />
      {caution && <Notice tone="warning" text={caution} />}
      {proposal.loss && <Notice tone="error" text={proposal.loss} />}
      <Edits model={model} />
      <div className="jp-Skills-line">
        <Action action={() => model.dismiss()}>Cancel</Action>
        <Action
          look={proposal.loss ? 'warning' : 'primary'}
          action={() => model.confirm()}
        >
          {proposal.loss ? `Overwrite and ${confirm}` : confirm}
        </Action>
      </div>
    </section>
  );
}

/** The last lines that a script has printed. */
function Output({ text }: { text: string }) {
  return (
    <pre className="jp-SkillPage-output" aria-live="off">
      {text.trimEnd().split('\n').slice(-8).join('\n')}
    </pre>
  );
}
