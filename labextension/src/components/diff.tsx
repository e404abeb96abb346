import { Dialog, showDialog } from '@jupyterlab/apputils';
import React from 'react';

import { IChangeFacts, IRestorePreview } from '../protocol';

/** A unified diff. It has no scroll bar of its own, and long lines wrap. */
export function Diff({ text }: { text: string }) {
  const lines = text.split('\n').slice(0, -1);
  return (
    <pre className="jp-Skills-verbatim">
      {lines.map((line, index) => (
        <span key={index} className="jp-Skills-diffLine" data-sign={line[0]}>
          {line}
        </span>
      ))}
      {!lines.length && 'No line differs.'}
    </pre>
  );
}

/** A change's diff. A write is to one file, which is named above, so the diff need not name it. */
export function ChangeDiff({ change }: { change: IChangeFacts }) {
  const { action, diff } = change;
  const heading = /^--- .*\n\+\+\+ .*\n/;
  return <Diff text={action === 'write' ? diff.replace(heading, '') : diff} />;
}

export function confirmRestore({ diff, loss }: IRestorePreview) {
  const body = (
    <>
      {loss && (
        <p className="jp-Skills-problem" data-severity="warning">
          {loss}
        </p>
      )}
      <Diff text={diff} />
    </>
  );
  const button = loss ? Dialog.warnButton : Dialog.okButton;
  return confirm('Undo this change?', body, button({ label: 'Restore' }));
}

export function confirmApproval(request: IChangeFacts) {
  const { who, action, path } = request;
  const body = (
    <>
      <p>
        <b>{who}</b> asks to {action} <code>{path}</code>
      </p>
      <ChangeDiff change={request} />
    </>
  );
  const button = Dialog.okButton({ label: 'Approve' });
  return confirm('Approve this request?', body, button);
}

/** Cancel is the default, so that a key that was pressed twice agrees to nothing. */
async function confirm(
  title: string,
  body: React.ReactElement,
  accept: Dialog.IButton
): Promise<boolean> {
  const { button } = await showDialog({
    title,
    body: (
      <div className="jp-Skills jp-Skills-preview" tabIndex={0}>
        {body}
      </div>
    ),
    buttons: [Dialog.cancelButton(), accept],
    defaultButton: 0
  });
  return button.accept;
}
