import { VDomModel } from '@jupyterlab/ui-components';
import { CommandRegistry } from '@lumino/commands';

import { openFile } from '../editor/open';
import { KernelError, KernelLink } from '../link';
import { KernelLinks } from '../links';
import { SidebarModel } from '../model';
import {
  ICallProgress,
  ICalls,
  ICard,
  IOutcome,
  IPlace,
  IProposalView,
  ISkillRow
} from '../protocol';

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
}

/** The words with which a page asks for a proposal, and offers it. */
export interface IWording {
  title: string;
  confirm: string;
  /** What is said while it is carried out. */
  working: string;
  /** A warning to show with it. */
  caution?: string;
  /** The label for the proposal that may follow from it. */
  next?: string;
  /** Whether the open tab will show the result, so that no report is needed. */
  isShownInTab?: boolean;
}

export interface IReview extends IWording {
  proposal: IProposalView;
  /** The kernel that holds the proposal. */
  link: KernelLink;
}

/** How the last action ended. */
export interface IReport {
  card?: ICard;
  error?: Error;
  /** What it had printed when it was stopped. */
  output?: string;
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
  /** A result that has been paid for and can still be saved. It outlasts other actions. */
  unsaved: IReport | null = null;

  constructor(
    readonly subject: Subject,
    readonly commands: CommandRegistry,
    readonly sidebar: SidebarModel,
    private readonly _links: KernelLinks
  ) {
    super();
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
      return await link.call(method, params, progress => {
        work.progress = progress;
        this.stateChanged.emit();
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
      this.set({ review: { ...wording, proposal, link } });
    } else if (proposal) {
      this.set({ report: { card: proposal.card } });
    }
  }

  async confirm(): Promise<void> {
    const { review } = this;
    if (review?.proposal.id) {
      this.review = null;
      await this._carryOut(review.proposal.id, review);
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

  private async _carryOut(id: string, review: IReview): Promise<void> {
    const { working, link, next: label } = review;
    const outcome: IOutcome | undefined = await this.perform(
      working,
      'confirm',
      { id },
      link
    );
    if (outcome && !review.isShownInTab) {
      const { card, next } = outcome;
      if (next && label) {
        const act = () => {
          this.unsaved = null;
          return this._carryOut(next, { ...review, working: 'Saving' });
        };
        this.set({ unsaved: { card, next: { label, act } } });
      } else {
        this.set({ report: { card } });
      }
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
    this.stateChanged.emit();
  }

  private _revision: number | undefined;
}

type Changeable =
  'tab' | 'isVisible' | 'work' | 'review' | 'report' | 'unsaved';

/** Whether a call ended because a person stopped it. */
export function isStop(error: Error): boolean {
  return error instanceof KernelError && error.name === 'Stopped';
}
