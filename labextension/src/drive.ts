import { PathExt } from '@jupyterlab/coreutils';
import { Contents, ServerConnection } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import { KernelError } from './link';
import { KernelLinks } from './links';
import { ICalls, IFileContent, MAX_EDIT_BYTES } from './protocol';

export const DRIVE = 'skills';

const TIMEOUT_MS = 8000;
const UNREACHABLE =
  'This file is read and saved through the kernel of a notebook in its workspace, and none answered. ' +
  'Start one, or wait for its cell to end, and try again. Any text in the editor is still there.';
/** The gate keeps the history, so there are no checkpoints and no times. */
const EPOCH = new Date(0).toISOString();

/**
 * The files that the server cannot serve, in a dot-folder or a store, by way of the gate.
 * A path is the workspace's id and then a virtual path: `shop-1a2b3c/skills/personal/x/SKILL.md`.
 */
export class SkillsDrive implements Contents.IDrive {
  readonly name = DRIVE;
  readonly fileChanged = new Signal<this, Contents.IChangedArgs>(this);
  isDisposed = false;

  constructor(
    private readonly _links: KernelLinks,
    readonly serverSettings: ServerConnection.ISettings
  ) {}

  dispose(): void {
    this.isDisposed = true;
    Signal.clearData(this);
  }

  async get(
    path: string,
    options: Contents.IFetchOptions = {}
  ): Promise<Contents.IModel> {
    const format = options.format === 'base64' ? 'base64' : 'text';
    try {
      const file = await this._call(path, 'read', {
        format: options.content === false ? null : format
      });
      return this._model(path, file);
    } catch (error) {
      if (error instanceof KernelError && error.name === 'NotFoundError') {
        this._versions.delete(path);
        const missing = new Response(null, { status: 404 });
        throw new ServerConnection.ResponseError(missing, error.message);
      }
      throw error;
    }
  }

  /**
   * The editor compares versions just before it saves, and asks the user if they differ.
   * We send the version that it saw then, so the gate refuses a change that came in between.
   */
  async save(
    path: string,
    options: Partial<Contents.IModel> = {}
  ): Promise<Contents.IModel> {
    if (options.format !== 'text') {
      throw new Error('Only text can be saved here.');
    }
    const text = options.content as string;
    if (new Blob([text]).size > MAX_EDIT_BYTES) {
      throw new Error(
        `The text is past the editor's limit of ${MAX_EDIT_BYTES / 2 ** 20} MiB.`
      );
    }
    const expected = this._versions.get(path) ?? null;
    const file = await this._call(path, 'write', { text, expected });
    const model = this._model(path, file);
    this.fileChanged.emit({ type: 'save', oldValue: null, newValue: model });
    return model;
  }

  async getDownloadUrl(path: string): Promise<string> {
    const file = await this._call(path, 'read', { format: 'base64' });
    return `data:application/octet-stream;base64,${file.content}`;
  }

  createCheckpoint = () => Promise.resolve({ id: '', last_modified: EPOCH });
  listCheckpoints = () => Promise.resolve([]);
  restoreCheckpoint = unsupported;
  deleteCheckpoint = unsupported;
  newUntitled = unsupported;
  delete = unsupported;
  rename = unsupported;
  copy = unsupported;

  private _call<M extends 'read' | 'write'>(
    path: string,
    method: M,
    params: Omit<Parameters<ICalls[M]>[0], 'path'>
  ): Promise<IFileContent> {
    const [workspace, ...names] = path.split('/');
    const all = { ...params, path: `/${names.join('/')}` };
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(new Error(UNREACHABLE));
      timeout.addEventListener('abort', giveUp);
      this._links
        .find(workspace, timeout)
        .then(link =>
          link
            ? link.call(method, all as Parameters<ICalls[M]>[0]).then(resolve)
            : giveUp()
        )
        .catch(reject);
    });
  }

  private _model(path: string, file: IFileContent): Contents.IModel {
    this._versions.set(path, file.version);
    return {
      name: PathExt.basename(path),
      path,
      type: 'file',
      writable: file.writable,
      created: EPOCH,
      last_modified: EPOCH,
      mimetype: '',
      format: file.format,
      content: file.content,
      hash: file.version,
      hash_algorithm: 'sha256'
    };
  }

  private _versions = new Map<string, string>();
}

function unsupported(): Promise<never> {
  return Promise.reject(
    new Error(
      'This file can only be read and saved here. Use Save As to copy it, ' +
        'ws.delete() to delete it, and %skills restore for an earlier version.'
    )
  );
}
