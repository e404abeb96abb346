import { PathExt } from '@jupyterlab/coreutils';
import { Contents, ServerConnection } from '@jupyterlab/services';
import { Token } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';

import { KernelError, KernelLink } from './link';
import { KernelLinks } from './links';
import { IFileContent, MAX_EDIT_BYTES } from './protocol';

export const DRIVE = 'skills';

export const ISkillsDrive = new Token<SkillsDrive>(
  'jupyter-skills:ISkillsDrive',
  'The drive of the files that are read and saved through a kernel.'
);

export const TIMEOUT_MS = 8000;
const UNREACHABLE =
  'This file is read and saved through the kernel of a notebook in its workspace, and none answered. ' +
  'Start one, or wait for its cell to end, and try again. Any text in the editor is still there.';
const UNREAD: IFileContent = {
  version: '',
  modified: '',
  writable: false,
  format: null,
  content: null
};

/** A file by its workspace's id and its virtual path. */
export interface IAddress {
  workspace: string;
  path: string;
}

/** Split a path on the drive. One with no workspace, as Save As may give, is the server's. */
export function addressOf(localPath: string): IAddress | null {
  const parts = /^([0-9a-f]{8})(\/.+)$/s.exec(localPath);
  return parts && { workspace: parts[1], path: parts[2] };
}

/**
 * The files that the server cannot serve, in a dot-folder or a store, by way of the gate.
 * A path is the workspace's id and then a virtual path: `1a2b3c4d/skills/personal/x/SKILL.md`.
 */
export class SkillsDrive implements Contents.IDrive {
  readonly name = DRIVE;
  readonly fileChanged = new Signal<this, Contents.IChangedArgs>(this);
  isDisposed = false;

  /** @param restored - Resolves when the page has opened again the tabs that it had. */
  constructor(
    private readonly _links: KernelLinks,
    private readonly _server: Contents.IManager,
    restored: Promise<unknown>
  ) {
    void restored.then(() => (this._isRestoring = false));
  }

  get serverSettings(): ServerConnection.ISettings {
    return this._server.serverSettings;
  }

  dispose(): void {
    this.isDisposed = true;
    Signal.clearData(this);
  }

  /** A tab that is restored is told that its file exists, and waits for a kernel to read it. */
  async get(
    path: string,
    options: Contents.IFetchOptions = {}
  ): Promise<Contents.IModel> {
    const address = addressOf(path);
    if (!address) {
      return this._server.get(path, options);
    }
    const kind = options.format === 'base64' ? 'base64' : 'text';
    const format = options.content === false ? null : kind;
    const isUnread = !this._versions.has(path);
    if (!format && isUnread && this._isRestoring) {
      return modelOf(path, UNREAD);
    }
    const held = this._held.get(path);
    if (format && held) {
      return { ...held, path };
    }
    const read = (link: KernelLink) =>
      link.call('read', { path: address.path, format });
    const file = await (format && isUnread
      ? this._askPatiently(address, read)
      : this._ask(address, read));
    return this._seen(path, file);
  }

  /** Answer with a model that has just been fetched while `action` runs, so no cell can delay it. */
  async holding(
    model: Contents.IModel,
    action: () => Promise<void>
  ): Promise<void> {
    const path = this._server.localPath(model.path);
    this._held.set(path, model);
    await action().finally(() => this._held.delete(path));
  }

  /**
   * The editor compares versions just before it saves, and asks the user if they differ.
   * We send the version that it saw then, so the gate refuses a change that came in between.
   */
  async save(
    path: string,
    options: Partial<Contents.IModel> = {}
  ): Promise<Contents.IModel> {
    const address = addressOf(path);
    if (!address) {
      return this._server.save(path, options);
    }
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
    const file = await this._ask(address, link =>
      link.call('write', { path: address.path, text, expected })
    );
    const model = this._seen(path, file);
    this.fileChanged.emit({ type: 'save', oldValue: null, newValue: model });
    return model;
  }

  /** Save As deletes the file that it replaces, after asking. */
  async delete(path: string): Promise<void> {
    const address = addressOf(path);
    if (!address) {
      return this._server.delete(path);
    }
    const expected = this._versions.get(path) ?? '';
    await this._ask(address, link =>
      link.call('delete_file', { path: address.path, expected })
    );
    this._versions.delete(path);
    this.fileChanged.emit({
      type: 'delete',
      oldValue: { path },
      newValue: null
    });
  }

  async getDownloadUrl(path: string): Promise<string> {
    await this.get(path, { content: false }); // fails soon if there is no kernel
    const file = await this.get(path, { format: 'base64' });
    return `data:application/octet-stream;base64,${file.content as string}`;
  }

  /** The gate keeps the history, so there are no checkpoints. */
  createCheckpoint = () =>
    Promise.resolve({ id: '', last_modified: new Date().toISOString() });
  listCheckpoints = () => Promise.resolve([]);
  restoreCheckpoint = unsupported;
  deleteCheckpoint = unsupported;
  newUntitled = unsupported;
  rename = unsupported;
  copy = unsupported;

  private async _ask<T>(
    address: IAddress,
    question: (link: KernelLink) => Promise<T>
  ): Promise<T> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const answer = new Promise<T>((resolve, reject) => {
      const giveUp = () => reject(new Error(UNREACHABLE));
      timeout.addEventListener('abort', giveUp);
      this._links
        .find(address.workspace, timeout)
        .then(link => (link ? question(link).then(resolve) : giveUp()))
        .catch(reject);
    });
    return answer.catch((error: Error) => this._fail(address, error));
  }

  /** Ask with no limit on time, and again if the kernel stops before it answers. */
  private async _askPatiently<T>(
    address: IAddress,
    question: (link: KernelLink) => Promise<T>
  ): Promise<T> {
    for (;;) {
      const link = await this._links.when(address.workspace);
      try {
        return await question(link);
      } catch (error) {
        if (link.state) {
          this._fail(address, error as Error);
        }
      }
    }
  }

  /** JupyterLab tells failures apart by their HTTP status, and drops one that has none. */
  private _fail({ workspace, path }: IAddress, error: Error): never {
    let status = error instanceof KernelError ? 400 : 503;
    if (error.name === 'NotFoundError') {
      this._versions.delete(workspace + path);
      status = 404;
    }
    const response = new Response(null, { status });
    throw new ServerConnection.ResponseError(response, error.message);
  }

  private _seen(path: string, file: IFileContent): Contents.IModel {
    this._versions.set(path, file.version);
    return modelOf(path, file);
  }

  private _held = new Map<string, Contents.IModel>();
  private _isRestoring = true;
  private _versions = new Map<string, string>();
}

function modelOf(path: string, file: IFileContent): Contents.IModel {
  return {
    name: PathExt.basename(path),
    path,
    type: 'file',
    writable: file.writable,
    created: file.modified,
    last_modified: file.modified,
    mimetype: '',
    format: file.format,
    content: file.content,
    hash: file.version,
    hash_algorithm: 'sha256'
  };
}

function unsupported(): Promise<never> {
  return Promise.reject(
    new Error(
      'This file can only be read, saved and deleted here. Use Save As to copy it, ' +
        'and %skills restore for an earlier version.'
    )
  );
}
