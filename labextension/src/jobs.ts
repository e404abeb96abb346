import { KernelMessage } from '@jupyterlab/services';

import {
  COMM_TARGET,
  FromKernel,
  IFailureMessage,
  IProgressMessage,
  IReplyMessage
} from './protocol';

/** The kernel repeats a job's progress each second. After this long a silence, its end was missed. */
const SILENCE_MS = 10_000;

/** A job, which has its `answer` once it has ended. */
export interface IWatchedJob extends IProgressMessage {
  answer?: IReplyMessage | IFailureMessage;
}

/** Knows which long call a kernel is at, whichever page made it, and also before a reload. */
export class JobWatch {
  current: IWatchedJob | null = null;

  constructor(private readonly _onChanged: () => void) {}

  note(message: IProgressMessage): void {
    const isSame = this.current?.call === message.call;
    this.current = Object.assign((isSame && this.current) || {}, message);
    window.clearTimeout(this._silence);
    this._silence = window.setTimeout(() => this.forget(), SILENCE_MS);
    this._onChanged();
  }

  /** End the job, if this message answers it. */
  end(message: FromKernel): void {
    const isAnswer = message.kind === 'reply' || message.kind === 'failure';
    if (isAnswer && this.current && message.call === this.current.call) {
      this.current.answer = message;
      this.forget();
    }
  }

  forget(): void {
    window.clearTimeout(this._silence);
    if (this.current) {
      this.current = null;
      this._onChanged();
    }
  }

  private _silence: number | undefined;
}

/** A job in words, such as "tide: Evaluating". */
export function titleOf({ job }: IWatchedJob): string {
  return `${job.name}: ${job.label}`;
}

/** The report on a job that a kernel's message carries, if it does. */
export function progressOf(
  message: KernelMessage.IIOPubMessage
): IProgressMessage | undefined {
  if (!KernelMessage.isCommMsgMsg(message)) {
    return undefined;
  }
  const data = message.content.data as unknown as IProgressMessage;
  const isOurs = data.kind === 'progress' && data.target === COMM_TARGET;
  return isOurs ? data : undefined;
}
