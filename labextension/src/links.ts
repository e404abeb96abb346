import { signalToPromise } from '@jupyterlab/coreutils';
import { Kernel } from '@jupyterlab/services';
import { Token } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';

import { progressOf } from './jobs';
import { findComm, KernelLink } from './link';

export const IKernelLinks = new Token<KernelLinks>(
  'jupyter-skills:IKernelLinks',
  'The links from this page to the kernels that hold skills.'
);

/** All the links of this page. A file is saved through any kernel that has its workspace. */
export class KernelLinks {
  /** Emitted when a link comes or goes, or changes. */
  readonly changed = new Signal<this, void>(this);

  constructor(private readonly _kernels: Kernel.IManager) {}

  get all(): KernelLink[] {
    return [...this._links.values()];
  }

  /** The link over this connection, which is made on first use. */
  to(kernel: Kernel.IKernelConnection): KernelLink {
    let link = this._links.get(kernel);
    if (!link) {
      link = new KernelLink(kernel);
      link.changed.connect(() => this.changed.emit());
      kernel.disposed.connect(() => this._links.delete(kernel));
      this._links.set(kernel, link);
    }
    return link;
  }

  /** A link to a kernel that has this workspace, an idle one first. */
  of(workspace: string): KernelLink | undefined {
    return this.all
      .filter(link => link.state?.workspace.id === workspace)
      .sort((a, b) => Number(a.busy) - Number(b.busy))
      .at(0);
  }

  /** Wait for a link to a kernel that has this workspace. Null if no kernel runs. */
  async find(
    workspace: string,
    signal: AbortSignal
  ): Promise<KernelLink | null> {
    if (!this.of(workspace) && !(await this.discover(signal))) {
      return null;
    }
    return this.when(workspace, signal);
  }

  /** Wait for such a link, even if its kernel has yet to be started. */
  async when(workspace: string, signal?: AbortSignal): Promise<KernelLink> {
    let link: KernelLink | undefined;
    while (!(link = this.of(workspace))) {
      await signalToPromise(this.changed);
      signal?.throwIfAborted();
    }
    return link;
  }

  /** Link to the running kernels that any page has linked to. Returns whether any kernel runs. */
  async discover(signal: AbortSignal): Promise<boolean> {
    await this._kernels.refreshRunning();
    const running = [...this._kernels.running()];
    this._join(running, signal);
    return running.length > 0;
  }

  /** A page may hold a file and no notebook: after a reload, and always in Jupyter Notebook. */
  private _join(running: Kernel.IModel[], signal: AbortSignal): void {
    const linked = new Set([...this._links.keys()].map(kernel => kernel.id));
    for (const model of running) {
      if (!linked.has(model.id)) {
        const kernel = this._kernels.connectTo({ model, handleComms: false });
        // A kernel that is at a job answers nothing, but it keeps saying so.
        kernel.iopubMessage.connect(
          (_, message) => progressOf(message) && this.to(kernel)
        );
        findComm(kernel).then(
          open => (open ? this.to(kernel) : kernel.dispose()),
          () => kernel.dispose()
        );
        signal.addEventListener('abort', () => {
          if (!this._links.has(kernel)) {
            kernel.dispose();
          }
        });
      }
    }
  }

  private _links = new Map<Kernel.IKernelConnection, KernelLink>();
}
