import { VDomModel } from '@jupyterlab/ui-components';
import { CommandRegistry } from '@lumino/commands';

import { DRIVE } from '../drive';
import { openFile } from '../editor/open';
import { IWatchedJob, titleOf } from '../jobs';
import { KernelError, KernelLink } from '../link';
import { KernelLinks } from '../links';
import { SidebarModel } from '../model';
import {
  ICallProgress,
  ICalls,
  ICard,
  IPlace,
  IProposalView,
  ISkillRow
} from '../protocol';
import { IEditedFile, UnsavedEdits } from './edits';

export type Params<M extends keyof ICalls> = Parameters<ICalls[M]>[0];
export type Answer<M extends keyof ICalls> = ReturnType<ICalls[M]>;

export const TABS = [
  'overview',
  'problems',
  'dependencies',
  'run',
  'tests',
  'evals',
  'changes'
] as const;
export type Tab = (typeof TABS)[number];

/** Which skill a page is about. It outlives a reload and any one kernel. */
export type Subject = {
  /** The workspace's id. */
  workspace: string;
  /** The workspace's folder. */
  root: string;
  /** The skill's virtual path. */
  path: string;
  name: string;
};

/** A call that is queued or under way. */
export interface IWork {
  label: string;
  link: KernelLink;
  /** Null until the kernel has begun it. */
  progress: ICallProgress | null;
  /** The kernel's job, if this page did not begin it. */
  adopted?: IWatchedJob;
}

/** The words with which a page asks for a proposal, and offers it. */
export interface IWording {
  title: string;
  confirm: string;
  /** What is said while it is carried out. */
  working: string;
  /** A warning to show with it. */
  caution?: string;
  /** Whether the open tab will show the result, so that no report is needed. */
  isShownInTab?: boolean;
}

export interface IReview extends IWording {
  proposal: IProposalView;
  /** The kernel that holds the proposal. */
  link: KernelLink;
  /** Propose the same action anew. */
  again: () => Promise<void>;
}

/** How the last action ended. */
export interface IReport {
  card?: ICard;
  error?: Error;
  /** What it had printed when it was stopped. */
  output?: string;
  /** The id of the change that it made. */
  undo?: string | null;
  next?: { label: string; act: () => Promise<void> };
}

/** The state of one skill's page. It does one thing at a time, as its kernel does. */
export class PageModel extends VDomModel {
  /** The kernel that answers for the workspace, if any does. */
  link: KernelLink | null = null;
  /** Goes up whenever what the page shows may be out of date. */
  epoch = 0;
  tab: Tab = 'overview';
  /** A page that is hidden asks the kernel nothing. */
  isVisible = false;
  work: IWork | null = null;
  review: IReview | null = null;
  report: IReport | null = null;

  constructor(
    readonly subject: Subject,
    readonly commands: CommandRegistry,
    readonly sidebar: SidebarModel,
    private readonly _links: KernelLinks,
    private readonly _edits: UnsavedEdits
  ) {
    super();
    _edits.changed.connect(this._relink, this);
    _links.changed.connect(this._relink, this);
    sidebar.stateChanged.connect(this._relink, this);
    this._relink();
  }

  /** Whether the sidebar shows this page's kernel, so that its actions apply here. */
  get isInSidebar(): boolean {
    return this.link !== null && this.link.state === this.sidebar.state;
  }

  /** Whether a kernel that is starting, or at work, may yet turn out to have this workspace. */
  get isConnecting(): boolean {
    return this._links.all.some(
      ({ phase }) => phase === 'connecting' || phase === 'restarting'
    );
  }

  /** Whether such a kernel is running a cell. */
  get isBehindCell(): boolean {
    return this._links.all.some(({ state, busy }) => !state && busy);
  }

  /** The skill's files that have unsaved edits in an editor. */
  get edits(): IEditedFile[] {
    const { workspace, path } = this.subject;
    const served = this.row?.served ?? [];
    return this._edits.within([`${DRIVE}:${workspace}${path}`].concat(served));
  }

  /** The skill's row in the sidebar's list. */
  get row(): ISkillRow | undefined {
    return this.link?.state?.skills.find(row => row.path === this.subject.path);
  }

  /** Whether no other action may begin. */
  get isOccupied(): boolean {
    return this.work !== null || this.review !== null;
  }

  set(changed: Partial<Pick<PageModel, Changeable>>): void {
    Object.assign(this, changed);
    this.stateChanged.emit();
  }

  openFile(place: IPlace, line: number | null = null): Promise<void> {
    const { workspace } = this.subject;
    return openFile(this.commands, { workspace, place, line });
  }

  /** Make a call that the page reports on. If it fails, the page says why and this gives nothing. */
  async perform<M extends keyof ICalls>(
    label: string,
    method: M,
    params: Params<M>,
    link = this.link
  ): Promise<Answer<M> | undefined> {
    if (!link || this.work) {
      return undefined;
    }
    const work: IWork = { label, link, progress: null };
    this.set({ work, report: null });
    try {
      const { name, path } = this.subject;
      return await link.call(method, params, {
        job: { label, name, path },
        onProgress: progress => {
          work.progress = progress;
          this.stateChanged.emit();
        }
      });
    } catch (error) {
      this.report = { error: error as Error, output: work.progress?.output };
      return undefined;
    } finally {
      this.epoch++;
      this.set({ work: null });
    }
  }

  /** Interrupt the kernel, but only once it is at work for this page and not for a cell. */
  async stop(): Promise<void> {
    if (this.work?.progress) {
      await this.work.link.kernel.interrupt();
    }
  }

  /** Show what an action would do, for the person to confirm. */
  async propose<M extends 'propose' | 'propose_trials'>(
    wording: IWording,
    method: M,
    params: Params<M>
  ): Promise<void> {
    const { link } = this;
    const answer = await this.perform('Preparing', method, params);
    const proposal = answer as IProposalView | undefined;
    if (link && proposal?.id) {
      const again = () => this.propose(wording, method, params);
      this.set({ review: { ...wording, proposal, link, again } });
    } else if (proposal) {
      this.set({ report: { card: proposal.card } });
    }
  }

  async confirm(): Promise<void> {
    const { review } = this;
    if (review?.proposal.id) {
      this.review = null;
      await this.carryOut(review.proposal.id, review, review.link);
    }
  }

  dismiss(): void {
    const { review } = this;
    if (review?.proposal.id) {
      // A kernel that does not answer has no proposal left either.
      review.link.call('dismiss', { id: review.proposal.id }).catch(() => null);
    }
    this.set({ review: null });
  }

  /** Carry out a proposal, and report what it did unless the open tab shows that. */
  async carryOut(
    id: string,
    { working, isShownInTab }: Pick<IWording, 'working' | 'isShownInTab'>,
    link = this.link
  ): Promise<void> {
    const outcome = await this.perform(working, 'confirm', { id }, link);
    if (outcome && !isShownInTab) {
      this.set({ report: { card: outcome.card, undo: outcome.undo } });
    }
  }

  /** Save the skill's open files. A preview that was made without their edits is made again. */
  async saveEdits(): Promise<void> {
    const { review } = this;
    for (const { context } of this.edits) {
      await context.save();
    }
    if (review && review === this.review) {
      this.dismiss();
      await review.again();
    }
  }

  /** Show a job that this page did not begin, as one from before a reload, and how it ends. */
  private _adoptJob(): void {
    const { workspace, path } = this.subject;
    const link = this._links.all.find(
      ({ jobs: { current } }) =>
        current?.workspace === workspace &&
        (current.job.path === path || !this.link)
    );
    const job = link?.jobs.current ?? undefined;
    const before = this.work?.adopted;
    if (before && before !== job) {
      this.work = null;
      this.report = before.job.path === path ? reportOf(before) : null;
      this.epoch++;
    }
    if (link && job && !this.work) {
      const label = titleOf(job);
      this.work = { label, link, progress: null, adopted: job };
    }
    if (job && this.work?.adopted) {
      this.work.progress = job.progress;
    }
  }

  /** Take the sidebar's kernel if it has this workspace, as test results and models are a kernel's. */
  private _relink(): void {
    const { workspace } = this.subject;
    const fitting = this._links.all.filter(
      link => link.state?.workspace.id === workspace
    );
    const link =
      fitting.find(each => each.state === this.sidebar.state) ??
      fitting.find(each => each === this.link) ??
      fitting.at(0) ??
      null;
    const revision = link?.state?.revision;
    if (link !== this.link || revision !== this._revision) {
      this.epoch++;
    }
    if (this.review && !fitting.includes(this.review.link)) {
      this.review = null;
    }
    this.link = link;
    this._revision = revision;
    this._adoptJob();
    this.stateChanged.emit();
  }

  private _revision: number | undefined;
}

type Changeable = 'tab' | 'isVisible' | 'work' | 'review' | 'report';

/** Whether a call ended because a person stopped it. */
export function isStop(error: Error): boolean {
  return error instanceof KernelError && error.name === 'Stopped';
}

/** What there is to say of a job that has ended. The tabs show the results that are not a card. */
function reportOf({ answer, progress }: IWatchedJob): IReport | null {
  if (answer?.kind === 'failure') {
    const error = new KernelError(answer.error, answer.message);
    return { error, output: progress.output };
  }
  const card = answer?.result as ICard | null | undefined;
  return card?.html ? { card } : null;
}
