import { signalToPromise } from '@jupyterlab/coreutils';
import { Kernel } from '@jupyterlab/services';
import { Token } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';

import { findComm, KernelLink } from './link';

export const IKernelLinks = new Token<KernelLinks>(
  'jupyter-skills:IKernelLinks',
  'The links from this page to the kernels that hold skills.'
);

/** All the links of this page. A file is saved through any kernel that has its workspace. */
export class KernelLinks {
  constructor(private readonly _kernels: Kernel.IManager) {}

  /** The link over this connection, which is made on first use. */
  to(kernel: Kernel.IKernelConnection): KernelLink {
    let link = this._links.get(kernel);
    if (!link) {
      link = new KernelLink(kernel);
      link.changed.connect(() => this._changed.emit());
      kernel.disposed.connect(() => this._links.delete(kernel));
      this._links.set(kernel, link);
    }
    return link;
  }

  /** Wait for a link to a kernel that has this workspace, an idle one first. Null if none runs. */
  async find(
    workspace: string,
    signal: AbortSignal
  ): Promise<KernelLink | null> {
    const match = () =>
      [...this._links.values()]
        .filter(link => link.state?.workspace.id === workspace)
        .sort((a, b) => Number(a.busy) - Number(b.busy))
        .at(0);
    if (!match()) {
      await this._kernels.refreshRunning();
      const running = [...this._kernels.running()];
      if (!running.length) {
        return null;
      }
      this._join(running, signal);
    }
    let link: KernelLink | undefined;
    while (!(link = match())) {
      await signalToPromise(this._changed);
      signal.throwIfAborted();
    }
    return link;
  }

  /** A page may hold a file and no notebook: after a reload, and always in Jupyter Notebook. */
  private _join(running: Kernel.IModel[], signal: AbortSignal): void {
    const linked = new Set([...this._links.keys()].map(kernel => kernel.id));
    for (const model of running) {
      if (!linked.has(model.id)) {
        const kernel = this._kernels.connectTo({ model, handleComms: false });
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

  private _changed = new Signal<this, void>(this);
  private _links = new Map<Kernel.IKernelConnection, KernelLink>();
}
