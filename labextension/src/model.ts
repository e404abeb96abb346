import { NotebookPanel } from '@jupyterlab/notebook';
import { VDomModel } from '@jupyterlab/ui-components';
import { Token } from '@lumino/coreutils';

import { FrontNotebook } from './front';
import { IWatchedJob } from './jobs';
import { KernelLink, Phase } from './link';
import { KernelLinks } from './links';
import { ICalls, IState, IWorkspaceFacts } from './protocol';

export const ISidebarModel = new Token<SidebarModel>(
  'jupyter-skills:ISidebarModel',
  'The state of the workspace that the sidebar shows, and calls to its kernel.'
);

/** What the sidebar shows: the state of one notebook's kernel, and the calls that are under way. */
export class SidebarModel extends VDomModel {
  /** The notebook in front, or one in the workspace of the document in front. */
  notebook: NotebookPanel | null = null;

  constructor(
    front: FrontNotebook,
    private readonly _links: KernelLinks
  ) {
    super();
    front.changed.connect(() => this._follow(front.notebook));
    this._follow(front.notebook);
  }

  get phase(): Phase | 'no-notebook' | 'no-kernel' {
    if (!this.notebook) {
      return 'no-notebook';
    }
    const { hasNoKernel, kernelDisplayStatus } = this.notebook.sessionContext;
    const isNone = hasNoKernel && kernelDisplayStatus !== 'initializing';
    return this._link?.phase ?? (isNone ? 'no-kernel' : 'connecting');
  }

  /** The notebook's workspace, which stays known while its kernel is away. */
  get workspace(): IWorkspaceFacts | null {
    return (this.notebook && this._workspaces.get(this.notebook)) ?? null;
  }

  get state(): IState | null {
    return this._link?.state ?? null;
  }

  get busy(): boolean {
    return this._link?.busy ?? false;
  }

  /** The long call that the kernel is at, if it is at one. */
  get job(): IWatchedJob | null {
    return this._link?.jobs.current ?? null;
  }

  async interrupt(): Promise<void> {
    await this._link?.kernel.interrupt();
  }

  /** The agent whose context is shown. */
  get agent(): string {
    return this.state?.context[this._agent] ? this._agent : 'main';
  }

  set agent(name: string) {
    this._agent = name;
    this.stateChanged.emit();
  }

  /** Ask the kernel for everything again. */
  refresh(): void {
    void this._link?.connect();
  }

  call<M extends keyof ICalls>(
    method: M,
    params: Parameters<ICalls[M]>[0]
  ): Promise<ReturnType<ICalls[M]>> {
    return (
      this._link?.call(method, params) ??
      Promise.reject(new Error('Open a notebook first.'))
    );
  }

  /** Make a call that `progress(subject)` reports on. A second click meanwhile does nothing. */
  async act<M extends keyof ICalls>(
    subject: string,
    method: M,
    params: Parameters<ICalls[M]>[0]
  ): Promise<ReturnType<ICalls[M]> | undefined> {
    if (this._acting.has(subject)) {
      return;
    }
    this._acting.set(subject, this._link?.kernel.status === 'busy');
    this.stateChanged.emit();
    try {
      return await this.call(method, params);
    } finally {
      this._acting.delete(subject);
      this.stateChanged.emit();
    }
  }

  /** Whether an action on this subject waits for a cell to end, is under way, or neither. */
  progress(subject: string): 'queued' | 'working' | null {
    const waited = this._acting.get(subject);
    if (waited === undefined) {
      return null;
    }
    return waited && this.busy ? 'queued' : 'working';
  }

  private _follow(notebook: NotebookPanel | null): void {
    const before = this.notebook?.sessionContext;
    before?.kernelChanged.disconnect(this._relink);
    before?.statusChanged.disconnect(this._relink);
    this.notebook = notebook;
    notebook?.sessionContext.kernelChanged.connect(this._relink);
    notebook?.sessionContext.statusChanged.connect(this._relink);
    void notebook?.sessionContext.ready.then(this._relink);
    this._relink();
    this._emit();
  }

  private _relink = (): void => {
    const kernel = this.notebook?.sessionContext.session?.kernel;
    if (kernel && kernel === this._link?.kernel) {
      return;
    }
    this._link?.changed.disconnect(this._emit);
    this._link = kernel ? this._links.to(kernel) : null;
    this._link?.changed.connect(this._emit);
    this._emit();
  };

  private _emit = (): void => {
    if (this.notebook && this.state) {
      this._workspaces.set(this.notebook, this.state.workspace);
    }
    this.stateChanged.emit();
  };

  /** For each subject that is being acted on, whether the kernel was busy at the click. */
  private _acting = new Map<string, boolean>();
  private _agent = 'main';
  private _link: KernelLink | null = null;
  private _workspaces = new WeakMap<NotebookPanel, IWorkspaceFacts>();
}
