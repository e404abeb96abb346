import {
  CommandToolbarButton,
  LabIcon,
  PanelWithToolbar,
  SidePanel,
  VDomRenderer
} from '@jupyterlab/ui-components';
import { CommandRegistry } from '@lumino/commands';
import { MessageLoop } from '@lumino/messaging';
import { AccordionPanel, PanelLayout, Widget } from '@lumino/widgets';
import React from 'react';

import { Actions } from './actions';
import { CommandIDs } from './commands';
import { Agents } from './components/agents';
import { History, Requests } from './components/changes';
import { ISectionProps, plural } from './components/common';
import { Context } from './components/context';
import { Permissions } from './components/permissions';
import { Skills } from './components/skills';
import { Status } from './components/status';
import { SidebarModel } from './model';

const skillsIcon = new LabIcon({
  name: 'jupyter-skills:skills',
  svgstr:
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
    '<path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M6 2h14v20H6a3 3 0 0 1-3-3V5a3 3 0 0 1 3-3z' +
    'm0 16a1 1 0 0 0 0 2h12v-2zm7-14-5 7h3l-.5 5L16 9h-3.5z"/></svg>'
});

/** Each section, and its share of the height while it is expanded. */
const SECTIONS = {
  Skills: [Skills, 8],
  Context: [Context, 4.5],
  Permissions: [Permissions, 4],
  Agents: [Agents, 4],
  History: [History, 4]
} as const;
const EXPANDED_AT_FIRST = 3;

/** Draws a component whenever the model changes. */
class View extends VDomRenderer<SidebarModel> {
  constructor(
    model: SidebarModel,
    className: string,
    private readonly _draw: () => React.ReactElement | false | undefined
  ) {
    super(model);
    this.addClass(className);
  }

  protected override render(): React.ReactElement | null {
    return this._draw() || null;
  }
}

/** The side panel: a status line and the open requests, above the sections. */
export class SkillsPanel extends SidePanel {
  constructor(
    private readonly _model: SidebarModel,
    actions: Actions
  ) {
    super();
    this.id = 'jupyter-skills';
    this.title.icon = skillsIcon;
    this.addClass('jp-Skills');
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', 'Skills');

    const model = _model;
    const draw = (Section: React.FC<ISectionProps>) => () =>
      model.state?.usable && (
        <Section
          key={model.state.workspace.id}
          state={model.state}
          model={model}
          actions={actions}
        />
      );
    const layout = this.layout as PanelLayout;
    const status = () => <Status model={model} actions={actions} />;
    layout.insertWidget(0, new View(model, 'jp-Skills-status', status));
    layout.insertWidget(
      1,
      new View(model, 'jp-Skills-requests', draw(Requests))
    );

    for (const [label, [Section, share]] of Object.entries(SECTIONS)) {
      const section = new PanelWithToolbar();
      section.title.label = label;
      section.addClass('jp-Skills-section');
      section.addWidget(
        new View(model, `jp-Skills-${label.toLowerCase()}`, draw(Section))
      );
      AccordionPanel.setStretch(section, share);
      this.addWidget(section);
    }
    this._accordion.expansionToggled.connect(() => this._shareHeight());
    for (let at = EXPANDED_AT_FIRST; at < this.widgets.length; at++) {
      this._accordion.collapse(at);
    }

    // What stands above the sections grows and shrinks, and Lumino cannot know when.
    new ResizeObserver(() =>
      MessageLoop.sendMessage(this.content, Widget.ResizeMessage.UnknownSize)
    ).observe(this.content.node);

    model.stateChanged.connect(() => this._onStateChanged());
    this._onStateChanged();
  }

  addToolbarButtons(commands: CommandRegistry): void {
    const { toolbar } = this.widgets[0] as PanelWithToolbar;
    for (const id of Object.values(CommandIDs)) {
      const args = { toolbar: true };
      toolbar.addItem(
        id,
        new CommandToolbarButton({ commands, id, args, label: '' })
      );
    }
  }

  /** Expand a section, and put the focus in its text box if it has one. */
  reveal(label: keyof typeof SECTIONS): void {
    const index = Object.keys(SECTIONS).indexOf(label);
    this._accordion.expand(index);
    focusTextBox(this.widgets[index]);
  }

  protected override onActivateRequest(): void {
    focusTextBox(this.content);
  }

  private get _accordion(): AccordionPanel {
    return this.content as AccordionPanel;
  }

  /** Left alone, Lumino takes all the room for a section from its neighbour. */
  private _shareHeight(): void {
    this._accordion.setRelativeSizes(
      this.widgets.map(section =>
        section.isHidden ? 0 : AccordionPanel.getStretch(section)
      )
    );
  }

  private _onStateChanged(): void {
    const { state } = this._model;
    const count = state?.requests.length ?? 0;
    this.content.setHidden(!state?.usable);
    this.title.caption = count
      ? `Skills: ${plural(count, 'request')} waiting`
      : 'Skills';
    this.title.dataset = {
      id: this.id,
      ...(count ? { requests: count > 99 ? '99+' : `${count}` } : {})
    };
  }
}

/** A frame later, because the command palette gives the focus back as it closes. */
function focusTextBox(within: Widget): void {
  requestAnimationFrame(() => within.node.querySelector('input')?.focus());
}
