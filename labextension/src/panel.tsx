import { LabIcon, SidePanel, VDomRenderer } from '@jupyterlab/ui-components';
import { CommandRegistry } from '@lumino/commands';
import { Message, MessageLoop } from '@lumino/messaging';
import {
  AccordionLayout,
  AccordionPanel,
  PanelLayout,
  Widget
} from '@lumino/widgets';
import React from 'react';

import { Actions } from './actions';
import { Agents } from './components/agents';
import { ISectionProps, plural } from './components/common';
import { Context } from './components/context';
import { History } from './components/history';
import { Permissions } from './components/permissions';
import { Requests } from './components/requests';
import { Skills } from './components/skills';
import { Status } from './components/status';
import { SidebarModel } from './model';

export const skillsIcon = new LabIcon({
  name: 'jupyter-skills:skills',
  svgstr:
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
    '<path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M6 2h14v20H6a3 3 0 0 1-3-3V5a3 3 0 0 1 3-3z' +
    'm0 16a1 1 0 0 0 0 2h12v-2zm7-14-5 7h3l-.5 5L16 9h-3.5z"/></svg>'
});

const SECTIONS = { Requests, Skills, Context, Permissions, Agents, History };
type Label = keyof typeof SECTIONS;
const LABELS = Object.keys(SECTIONS) as Label[];
/** Lower than JupyterLab's own, as six titles share the panel with the open section. */
const TITLE_HEIGHT = 26;

/** Draws a component whenever the model changes, while it is in view. */
class View extends VDomRenderer<SidebarModel> {
  constructor(
    model: SidebarModel,
    className: string,
    private readonly _draw: () => React.ReactElement | false | undefined
  ) {
    super(model);
    this.addClass(className);
  }

  protected override onUpdateRequest(message: Message): void {
    if (this.isVisible) {
      super.onUpdateRequest(message);
    }
  }

  protected override onAfterShow(): void {
    this.update();
  }

  protected override render(): React.ReactElement | null {
    return this._draw() || null;
  }
}

/**
 * The side panel: the workspace's name, above sections of which one is open at a time.
 * So there is one scroll area, and each title, with its figure, is always in view.
 */
export class SkillsPanel extends SidePanel {
  constructor(
    private readonly _model: SidebarModel,
    actions: Actions,
    commands: CommandRegistry
  ) {
    super();
    this.id = 'jupyter-skills';
    this.title.icon = skillsIcon;
    this.addClass('jp-Skills');
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', 'Skills');

    const model = _model;
    const status = () => <Status {...{ model, actions, commands }} />;
    (this.layout as PanelLayout).insertWidget(
      0,
      new View(model, 'jp-Skills-status', status)
    );
    for (const label of LABELS) {
      const Section: React.FC<ISectionProps> = SECTIONS[label];
      const draw = () =>
        model.state?.usable && (
          <Section
            key={model.state.workspace.id}
            state={model.state}
            model={model}
            actions={actions}
          />
        );
      const section = new View(model, `jp-Skills-${label.toLowerCase()}`, draw);
      section.title.label = label;
      section.addClass('jp-Skills-section');
      this.addWidget(section);
    }
    (this._accordion.layout as AccordionLayout).titleSpace = TITLE_HEIGHT;
    for (const title of this._accordion.titles) {
      title.setAttribute('role', 'button');
    }
    this._accordion.expansionToggled.connect((_, at) => this._onToggled(at));
    this._onToggled(LABELS.indexOf('Skills'));

    // What stands above the sections grows and shrinks, and Lumino cannot know when.
    new ResizeObserver(() =>
      MessageLoop.sendMessage(this.content, Widget.ResizeMessage.UnknownSize)
    ).observe(this.content.node);

    model.stateChanged.connect(() => this._onStateChanged());
    this._onStateChanged();
  }

  /** Open a section, and put the focus in it. */
  reveal(label: Label): void {
    this._accordion.expand(LABELS.indexOf(label));
    this._focus();
  }

  /** Let `activate` bring the panel into view, without taking the focus from the user's work. */
  showQuietly(activate: () => void): void {
    this._isQuiet = true;
    activate();
    MessageLoop.flush();
    this._isQuiet = false;
  }

  protected override onActivateRequest(): void {
    if (!this._isQuiet) {
      this._focus();
    }
  }

  private get _accordion(): AccordionPanel {
    return this.content as AccordionPanel;
  }

  private get _open(): Label | undefined {
    return LABELS[this.widgets.findIndex(section => !section.isHidden)];
  }

  /** A frame later, because the command palette gives the focus back as it closes. */
  private _focus(): void {
    requestAnimationFrame(() => {
      const at = LABELS.indexOf(this._open ?? 'Skills');
      void Promise.resolve((this.widgets[at] as View).renderPromise).then(
        () => {
          const box = this.widgets[at].node.querySelector('input');
          (box && at > 0 ? box : this._accordion.titles[at]).focus();
        }
      );
    });
  }

  private _onToggled(index: number): void {
    if (!this.widgets[index].isHidden) {
      LABELS.forEach((_, at) => at === index || this._accordion.collapse(at));
      this._accordion.setRelativeSizes(LABELS.map((_, at) => +(at === index)));
    }
  }

  private _onStateChanged(): void {
    const { state, agent } = this._model;
    const requests = state?.requests.length ?? 0;
    const waiting = requests + (state?.resumable.length ?? 0);
    const total = state?.context[agent]?.total;
    const whose = agent === 'main' ? '' : `${agent}: `;
    this.content.setHidden(!state?.usable);
    this.toggleClass('jp-mod-empty', !state?.usable);
    this._setFigure('Requests', waiting ? `${waiting} waiting` : '');
    this._setFigure('Skills', state?.skills.length.toLocaleString() ?? '');
    this._setFigure(
      'Context',
      total ? `${whose}≈ ${plural(total, 'token')}` : ''
    );
    if (state) {
      this._followRequests(waiting);
    }
    const badge = waiting > 99 ? '99+' : waiting ? `${waiting}` : undefined;
    if (badge !== this.title.dataset.requests || !this.title.caption) {
      this.title.caption = waiting ? `Skills: ${waiting} waiting` : 'Skills';
      this.title.dataset = { id: this.id, ...(badge && { requests: badge }) };
    }
  }

  private _setFigure(label: Label, figure: string): void {
    const title = this._accordion.titles[LABELS.indexOf(label)];
    title.dataset.figure = figure;
    title.setAttribute('aria-label', `${label} ${figure}`.trim());
  }

  /** Open Requests when one comes, unless the user is typing here, and go back after the last. */
  private _followRequests(waiting: number): void {
    const focused = document.activeElement;
    const isTyping =
      focused instanceof HTMLInputElement &&
      focused.value !== '' &&
      this.node.contains(focused);
    if (waiting > this._waiting && this._open !== 'Requests' && !isTyping) {
      this._before = this._open ?? 'Skills';
      this._accordion.expand(LABELS.indexOf('Requests'));
    } else if (!waiting && this._waiting && this._open === 'Requests') {
      const hasFocus = this.node.contains(focused);
      this._accordion.expand(LABELS.indexOf(this._before));
      if (hasFocus) {
        this._accordion.titles[LABELS.indexOf(this._before)].focus();
      }
    }
    this._waiting = waiting;
  }

  private _before: Label = 'Skills';
  private _isQuiet = false;
  private _waiting = 0;
}
