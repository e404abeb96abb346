import { JupyterFrontEnd } from '@jupyterlab/application';
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { IDocumentWidget } from '@jupyterlab/docregistry';
import { FileEditor } from '@jupyterlab/fileeditor';
import { Contents, ServerConnection } from '@jupyterlab/services';
import { CommandRegistry } from '@lumino/commands';
import { ReadonlyPartialJSONObject } from '@lumino/coreutils';

import { DRIVE } from '../drive';
import { IPlace } from '../protocol';

export const OPEN_FILE = 'jupyter-skills:open-file';

/** The start of the paths of what runs and evals have left. */
const RECORDS = '/.jupyter-skills/';

export interface IOpenArgs {
  /** The workspace's id. */
  workspace: string;
  place: IPlace;
  /** From 1. */
  line?: number | null;
}

/** Run the command that opens a file of a workspace, wherever it is kept. */
export async function openFile(
  commands: CommandRegistry,
  args: IOpenArgs
): Promise<void> {
  const json = args as unknown as ReadonlyPartialJSONObject;
  await commands.execute(OPEN_FILE, json);
}

export function addOpenCommand(app: JupyterFrontEnd): void {
  app.commands.addCommand(OPEN_FILE, {
    label: 'Open Skill File',
    execute: args => open(app, args as unknown as IOpenArgs)
  });
}

/** Open a file as the file browser would if the server has it, and else through the kernel. */
async function open(app: JupyterFrontEnd, args: IOpenArgs): Promise<void> {
  const path = await documentPath(app, args);
  const [type] = app.docRegistry.getFileTypesForPath(path);
  const ownViewer =
    type?.fileFormat === 'base64' ||
    (type?.name === 'notebook' && path === args.place.served);
  const { contents } = app.serviceManager;
  // A workbook has no known type, and a run's table may be too large for the editor.
  const isInDoubt = !type || args.place.path?.startsWith(RECORDS);
  if (!ownViewer && isInDoubt && (await isRefusedAsText(contents, path))) {
    return offerDownload(contents, path);
  }
  const widget = (await app.commands.execute('docmanager:open', {
    path,
    factory: ownViewer ? undefined : 'Editor'
  })) as IDocumentWidget | undefined;
  if (args.line && widget?.content instanceof FileEditor) {
    await Promise.all([widget.context.ready, widget.content.ready]);
    const { editor } = widget.content;
    const line = Math.min(args.line, editor.lineCount) - 1;
    editor.setCursorPosition({ line, column: 0 });
    editor.revealPosition({ line, column: 0 });
    editor.focus();
  }
}

async function documentPath(
  app: JupyterFrontEnd,
  { workspace, place: { path, served } }: IOpenArgs
): Promise<string> {
  const isServed = (name: string) =>
    app.serviceManager.contents.get(name, { content: false }).then(
      () => true,
      () => false
    );
  if (served !== null && (path === null || (await isServed(served)))) {
    return served;
  }
  return `${DRIVE}:${workspace}${path}`;
}

function isRefusedAsText(
  contents: Contents.IManager,
  path: string
): Promise<boolean> {
  return contents
    .get(path, { type: 'file', format: 'text', content: true })
    .then(
      () => false,
      // The editor reports any other failure when it meets it.
      error =>
        error instanceof ServerConnection.ResponseError &&
        error.response.status === 400
    );
}

async function offerDownload(
  contents: Contents.IManager,
  path: string
): Promise<void> {
  const name = PathExt.basename(path);
  const { button } = await showDialog({
    title: 'Download File',
    body: `The editor cannot show ${name}. It is not UTF-8 text, or it is too large.`,
    buttons: [Dialog.cancelButton(), Dialog.okButton({ label: 'Download' })]
  });
  if (button.accept) {
    const anchor = document.createElement('a');
    anchor.href = await contents.getDownloadUrl(path);
    anchor.download = name;
    anchor.click();
  }
}
