import { PageConfig } from '@jupyterlab/coreutils';
import { Kernel, KernelAPI, KernelMessage } from '@jupyterlab/services';
import { JSONObject, PromiseDelegate, UUID } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';

import { JobWatch, progressOf } from './jobs';
import {
  COMM_TARGET,
  FromKernel,
  ICallProgress,
  ICalls,
  IJob,
  ISkillRow,
  IState,
  IUpdateMessage,
  PROTOCOL,
  ToKernel
} from './protocol';

/** Every message makes a kernel busy for a moment. Only a longer spell is worth a word. */
const BUSY_AFTER_MS = 600;

export type Phase =
  | 'connecting'
  | 'ready'
  | 'restarting'
  | 'dead'
  | 'not-python'
  | 'no-package'
  | 'other-version';

/** A refusal by the kernel. `name` is that of the Python exception. */
export class KernelError extends Error {
  constructor(
    override readonly name: string,
    message: string
  ) {
    super(message);
  }
}

/**
 * The sidebar's line to one kernel: the state that it pushes, and calls to it.
 *
 * All pages share one comm, which outlives them, so reloads leave nothing behind in the kernel.
 * It is spoken in plain messages, because `createComm` serves only one connection of a page.
 */
export class KernelLink {
  phase: Phase = 'connecting';
  state: IState | null = null;
  readonly changed = new Signal<this, void>(this);
  readonly jobs = new JobWatch(() => this.changed.emit());

  constructor(readonly kernel: Kernel.IKernelConnection) {
    kernel.iopubMessage.connect((_, message) => this._onMessage(message));
    kernel.statusChanged.connect(() => this._onStatus());
    kernel.disposed.connect(() => this._reset('dead'));
    kernel.connectionStatusChanged.connect((_, status) => {
      if (status === 'connected') {
        void this.connect();
      }
    });
    this._onStatus();
    void this.connect();
  }

  /** Whether calls have to wait, because the kernel has been at work for a while. */
  get busy(): boolean {
    return this._wasSeenBusy || this._wasFoundBusy;
  }

  /** Join the kernel's comm, or open it, and ask for the whole state. */
  async connect(): Promise<void> {
    const attempt = ++this._attempt;
    // If the kernel goes away meanwhile, its successor's first message brings us back here.
    const open = await this._awaitFree(findComm(this.kernel)).catch(
      () => undefined
    );
    if (open === undefined || attempt !== this._attempt) {
      return;
    }
    if ((await this.kernel.info).language_info.name !== 'python') {
      return this._reset('not-python');
    }
    this._commId = open ?? UUID.uuid4();
    this._send(open ? 'comm_msg' : 'comm_open', {
      kind: 'hello',
      server_root: PageConfig.getOption('serverRoot')
    }).catch(() => undefined);
  }

  /** Call the kernel. While it runs a cell, the call waits in its queue. */
  async call<M extends keyof ICalls>(
    method: M,
    params: Parameters<ICalls[M]>[0],
    follower?: { job: IJob; onProgress: (progress: ICallProgress) => void }
  ): Promise<ReturnType<ICalls[M]>> {
    if (!this.state) {
      throw new Error('The sidebar is not connected to a kernel.');
    }
    const call = UUID.uuid4();
    const reply = new PromiseDelegate<unknown>();
    this._replies.set(call, reply);
    this._followers.set(call, follower?.onProgress);
    const workspace = this.state.workspace.id;
    const unanswered = () =>
      reply.reject(new Error('The kernel did not answer. Try again.'));
    this._send('comm_msg', {
      kind: 'call',
      call,
      workspace,
      method,
      params,
      job: follower?.job ?? null
    }).then(unanswered, unanswered);
    try {
      return (await reply.promise) as ReturnType<ICalls[M]>;
    } finally {
      this._replies.delete(call);
      this._followers.delete(call);
    }
  }

  /** A page that comes in the middle of a cell gets no status message, so it asks the server. */
  private async _awaitFree<T>(answer: Promise<T>): Promise<T> {
    let isWaiting = true;
    const note = (isBusy: boolean) => {
      if (isBusy !== this._wasFoundBusy) {
        this._wasFoundBusy = isBusy;
        this.changed.emit();
      }
    };
    const { id, serverSettings } = this.kernel;
    const timer = window.setInterval(() => {
      if (!this._wasFoundBusy && this.kernel.connectionStatus === 'connected') {
        KernelAPI.getKernelModel(id, serverSettings).then(
          model => isWaiting && note(model?.execution_state === 'busy'),
          error => console.warn('The kernel’s state is not known.', error)
        );
      }
    }, BUSY_AFTER_MS);
    try {
      return await answer;
    } finally {
      isWaiting = false;
      window.clearInterval(timer);
      note(false);
    }
  }

  /** Send a message, and wait until the kernel has handled it. */
  private async _send(
    msgType: 'comm_open' | 'comm_msg',
    data: ToKernel
  ): Promise<void> {
    const message = KernelMessage.createMessage({
      msgType: msgType as 'comm_open',
      channel: 'shell',
      session: this.kernel.clientId,
      username: this.kernel.username,
      content: {
        comm_id: this._commId,
        target_name: COMM_TARGET,
        data: data as unknown as JSONObject
      }
    }) as KernelMessage.IShellMessage;
    await this.kernel.sendShellMessage(message, false, true).done;
  }

  private _onMessage(message: KernelMessage.IIOPubMessage): void {
    this._noteSender(message);
    const content = message.content as { comm_id?: string; data?: unknown };
    const progress = progressOf(message);
    if (progress) {
      this._followers.get(progress.call)?.(progress.progress);
      return this.jobs.note(progress);
    }
    if (KernelMessage.isCommMsgMsg(message)) {
      this.jobs.end(content.data as FromKernel);
    }
    if (content.comm_id !== this._commId) {
      return;
    }
    if (KernelMessage.isCommCloseMsg(message)) {
      this._reset('no-package');
    } else {
      this._receive(content.data as FromKernel);
    }
  }

  /** A restart from another page, and a flood of output, show only in who sends a message. */
  private _noteSender(message: KernelMessage.IIOPubMessage): void {
    const sender = message.header.session;
    const isNew = this._process !== '' && this._process !== sender;
    if (!KernelMessage.isStatusMsg(message)) {
      // This is the server, which says that it drops messages until the cell ends.
      this._missed ||= isNew && KernelMessage.isStreamMsg(message);
      return;
    }
    this._process = sender;
    if (isNew) {
      this._reset(this.kernel.status === 'dead' ? 'dead' : 'restarting');
    }
    if (isNew || (this._missed && message.content.execution_state === 'idle')) {
      this._missed = false;
      void this.connect();
    }
  }

  private _receive(message: FromKernel): void {
    switch (message.kind) {
      case 'reply':
        return this._replies.get(message.call)?.resolve(message.result);
      case 'failure':
        return this._replies
          .get(message.call)
          ?.reject(new KernelError(message.error, message.message));
      case 'whole':
        if (message.protocol !== PROTOCOL) {
          return this._reset('other-version');
        }
        this.phase = 'ready';
        this.state = message.parts as unknown as IState;
        return this.changed.emit();
      case 'update':
        this.state &&= updated(this.state, message);
        return this.changed.emit();
    }
  }

  private _onStatus(): void {
    const { status } = this.kernel;
    if (status === 'busy') {
      this._busyTimer ??= window.setTimeout(() => {
        this._wasSeenBusy = true;
        this.changed.emit();
      }, BUSY_AFTER_MS);
      return;
    }
    window.clearTimeout(this._busyTimer);
    this._busyTimer = undefined;
    if (this._wasSeenBusy) {
      this._wasSeenBusy = false;
      this.changed.emit();
    }
    if (status === 'restarting' || status === 'autorestarting') {
      this._reset('restarting');
    } else if (status === 'dead') {
      this._reset('dead');
    }
  }

  private _reset(phase: Phase): void {
    this._attempt++;
    this._commId = '';
    this.phase = phase;
    this.state = null;
    this._wasFoundBusy = false;
    this.jobs.forget();
    for (const reply of this._replies.values()) {
      reply.reject(new Error('The kernel stopped before it answered.'));
    }
    this.changed.emit();
  }

  private _attempt = 0;
  private _busyTimer: number | undefined;
  private _commId = '';
  private _missed = false;
  private _followers = new Map<
    string,
    ((progress: ICallProgress) => void) | undefined
  >();
  private _process = '';
  private _replies = new Map<string, PromiseDelegate<unknown>>();
  private _wasFoundBusy = false;
  private _wasSeenBusy = false;
}

/** Rows that an update does not name stay the same objects, and so are not drawn again. */
function updated(before: IState, { parts, rows }: IUpdateMessage): IState {
  const state = { ...before, ...parts };
  if (rows.length) {
    const fresh = new Map((rows as ISkillRow[]).map(row => [row.path, row]));
    state.skills = state.skills.map(row => fresh.get(row.path) ?? row);
  }
  return state;
}

/** The id of the comm that a sidebar has opened in this kernel, if any has. */
export async function findComm(
  kernel: Kernel.IKernelConnection
): Promise<string | null> {
  const { content } = await kernel.requestCommInfo({
    target_name: COMM_TARGET
  });
  return content.status === 'ok'
    ? (Object.keys(content.comms)[0] ?? null)
    : null;
}
