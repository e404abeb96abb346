import { VDomRenderer } from '@jupyterlab/ui-components';
import React, { useEffect, useId, useRef } from 'react';

import { Actions } from '../actions';
import { ISkillSummary } from '../protocol';
import { Report, Review, Work } from './activity';
import { Failure } from './card';
import { Head, Notice, Notices } from './head';
import { PageModel } from './model';
import { useQuery } from './query';
import { TabBar, TabPanels } from './tabs';
import { Changes } from './tabs/cards';

/** A skill's page in the main area. */
export class SkillPage extends VDomRenderer<PageModel> {
  constructor(
    model: PageModel,
    private readonly _actions: Actions
  ) {
    super(model);
    this.addClass('jp-Skills');
    this.addClass('jp-SkillPage');
    this.node.tabIndex = -1;
    this.disposed.connect(() => {
      model.dismiss();
      model.dispose();
    });
  }

  /** Name the tab as the skill is named now, with what tells it from its namesakes. */
  relabel(pages: SkillPage[]): void {
    const nameOf = ({ row, subject }: PageModel) => row?.name ?? subject.name;
    const { row, subject } = this.model;
    const name = nameOf(this.model);
    const isElsewhere = pages.some(
      ({ model }) =>
        nameOf(model) === name && model.subject.workspace !== subject.workspace
    );
    const where = [
      ...(isElsewhere ? [subject.root] : []),
      ...(row?.shadowed_by || row?.shadows.length ? [row.source] : [])
    ];
    this.title.label = where.length ? `${name} (${where.join(', ')})` : name;
  }

  protected override render(): React.ReactElement {
    return <Page model={this.model} actions={this._actions} />;
  }

  protected override onAfterAttach(
    ...args: Parameters<VDomRenderer['onAfterAttach']>
  ): void {
    super.onAfterAttach(...args);
    this.model.set({ isVisible: this.isVisible });
  }

  protected override onAfterShow(): void {
    this.model.set({ isVisible: true });
  }

  protected override onAfterHide(): void {
    this.model.set({ isVisible: false });
  }

  /** Lumino would only detach it, and the skill's row would then activate a page that is nowhere. */
  protected override onCloseRequest(): void {
    this.dispose();
  }

  protected override onActivateRequest(): void {
    (
      this.node.querySelector<HTMLElement>('[aria-selected=true]') ?? this.node
    ).focus();
  }
}

function Page({ model, actions }: { model: PageModel; actions: Actions }) {
  const { link, work, review, report, tab, subject } = model;
  const summary = useQuery(model, link !== null, 'skill_summary', {
    path: subject.path
  });
  const skill = summary.value;
  const id = useId();

  // The tabs outlast a restart of the kernel, hidden, so that their forms do.
  const known = useRef<ISkillSummary>();
  known.current = skill ?? known.current;

  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    body.current?.scrollTo(0, 0);
  }, [tab, work, review, report]);

  // A button such as Fix or Stop goes away once it is used. The keyboard stays on the page.
  const focused = useRef<Element>();
  useEffect(() => {
    if (
      focused.current?.isConnected === false &&
      document.activeElement === document.body
    ) {
      body.current?.focus({ preventScroll: true });
    }
  });

  return (
    <>
      <Head model={model} actions={actions} skill={skill} />
      {skill && <TabBar model={model} skill={skill} id={id} />}
      <div
        className="jp-SkillPage-body"
        ref={body}
        onFocus={event => (focused.current = event.target)}
        tabIndex={0}
        role="region"
        aria-label={`The skill ${subject.name}`}
      >
        <div role="status">
          {work ? (
            <Work model={model} work={work} />
          ) : (
            <Absence
              model={model}
              isLoading={!summary.error && skill === undefined}
            />
          )}
          {report && (
            <Report
              model={model}
              report={report}
              onClose={() => model.set({ report: null })}
            />
          )}
        </div>
        {review && <Review model={model} review={review} />}
        <div hidden={review !== null}>
          {summary.error && <Failure error={summary.error} />}
          {skill && <Notices model={model} skill={skill} />}
          {skill === null && (
            <>
              <Notice
                tone="warning"
                text="This skill has been removed or moved."
              />
              <Changes model={model} active />
            </>
          )}
          {known.current && (
            <TabPanels
              model={model}
              skill={known.current}
              id={id}
              hidden={!skill}
            />
          )}
        </div>
      </div>
    </>
  );
}

/** Why the page is empty. */
function Absence({
  model,
  isLoading
}: {
  model: PageModel;
  isLoading: boolean;
}) {
  if (!model.link) {
    const waiting = model.isBehindCell
      ? 'A kernel is busy'
      : 'Waiting for a kernel';
    return (
      <div className="jp-Skills-absence">
        <h2>{model.isConnecting ? waiting : 'No kernel'}</h2>
        <p>
          This page fills in when a notebook in {model.subject.root} has a
          kernel that is free.
        </p>
      </div>
    );
  }
  return isLoading && <p className="jp-Skills-muted">Loading…</p>;
}
