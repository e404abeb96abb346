import { PathExt } from '@jupyterlab/coreutils';
import { DocumentRegistry } from '@jupyterlab/docregistry';
import { Signal } from '@lumino/signaling';

import { addressOf, DRIVE, IAddress, TIMEOUT_MS } from '../drive';
import { KernelLink } from '../link';
import { KernelLinks } from '../links';

/** Ties an open document to the workspace that it belongs to, if a kernel has one. */
export class WorkspaceFile {
  /** Known from the path on the drive. For one of the server's files, a kernel has to say. */
  address: IAddress | null = null;
  /** Emitted when the address, the kernel or any file of the workspace may have changed. */
  readonly changed = new Signal<this, void>(this);

  constructor(
    readonly context: DocumentRegistry.Context,
    private readonly _links: KernelLinks
  ) {
    _links.changed.connect(this._update, this);
    context.pathChanged.connect(this._onPathChanged, this);
    context.disposed.connect(() => Signal.clearData(this));
    this._onPathChanged();
  }

  /** Whether a kernel reads and saves the file, in place of the server. */
  get isOnDrive(): boolean {
    return this.context.path.startsWith(`${DRIVE}:`);
  }

  /** Whether the file has a virtual path, or the name that makes a skill. */
  get mayBeInSkill(): boolean {
    const name = PathExt.basename(this.context.localPath);
    return this.address !== null || name.toLowerCase() === 'skill.md';
  }

  /** Whether the file is a workspace's, as far as can be told now. */
  get isOurs(): boolean {
    return (
      this.mayBeInSkill ||
      this._links.all.some(
        link => link.state?.workspace.config === this.context.path
      )
    );
  }

  get link(): KernelLink | undefined {
    return this.address ? this._links.of(this.address.workspace) : undefined;
  }

  /** Whether the file can be read and saved without waiting for a kernel. */
  get isReachable(): boolean {
    return !this.isOnDrive || this.link?.busy === false;
  }

  /** Whether a kernel has yet to say if the file is its workspace's. */
  get isInQuestion(): boolean {
    return this._questions > 0;
  }

  private _onPathChanged(): void {
    this.address = this.isOnDrive ? addressOf(this.context.localPath) : null;
    this._asked = new WeakMap();
    this._basis = [];
    if (this.isOurs && !this.link) {
      void this._links.discover(AbortSignal.timeout(TIMEOUT_MS));
    }
    this._update();
  }

  private _update(): void {
    if (!this.isOnDrive) {
      const links = this.link ? [this.link] : this._links.all;
      links.forEach(link => void this._locate(link));
    }
    const links = this.link ? [this.link] : this._links.all;
    const basis = [
      this.address?.path,
      this.isInQuestion,
      ...links.flatMap(link => [link, link.busy, link.state?.revision])
    ];
    if (!isSame(basis, this._basis)) {
      this._basis = basis;
      this.changed.emit();
    }
  }

  /** Ask a kernel for the file's virtual path, once for each set of sources that it has. */
  private async _locate(link: KernelLink): Promise<void> {
    if (!link.state?.usable) {
      return;
    }
    const workspace = link.state.workspace.id;
    const sources = link.state.sources.map(each => [each.path, each.location]);
    const question = JSON.stringify([workspace, sources]);
    if (this._asked.get(link) === question) {
      return;
    }
    this._asked.set(link, question);
    const served = this.context.path;
    this._questions++;
    try {
      const path = await link.call('virtual_path', { served });
      if (served === this.context.path && (!this.link || this.link === link)) {
        this.address = path ? { workspace, path } : null;
      }
    } catch (error) {
      console.warn(`The kernel did not say where ${served} belongs.`, error);
      this._asked.delete(link);
      return;
    } finally {
      this._questions--;
    }
    this._update();
  }

  private _asked = new WeakMap<KernelLink, string>();
  private _basis: unknown[] = [];
  private _questions = 0;
}

export function isSame(a: unknown[], b: unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}
