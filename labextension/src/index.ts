import {
  ILayoutRestorer,
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';

import { Actions, IActions } from './actions';
import { addCommands } from './commands';
import editorPlugins from './editor';
import { openOnFirstUse } from './first-use';
import { FrontNotebook } from './front';
import { IKernelLinks, KernelLinks } from './links';
import { ISidebarModel, SidebarModel } from './model';
import pagePlugins from './page';
import { SkillsPanel } from './panel';
import { followRequestCards } from './request-cards';
import { reconnectRunOutputs } from './runs';

const model: JupyterFrontEndPlugin<SidebarModel> = {
  id: 'jupyter-skills:model',
  description: 'Follows the workspace of the document in front.',
  provides: ISidebarModel,
  requires: [IKernelLinks, INotebookTracker],
  activate: (
    app: JupyterFrontEnd,
    links: KernelLinks,
    notebooks: INotebookTracker
  ) => new SidebarModel(new FrontNotebook(app, notebooks, links), links)
};

const actions: JupyterFrontEndPlugin<Actions> = {
  id: 'jupyter-skills:actions',
  description: 'Loads skills, answers requests and opens files.',
  provides: IActions,
  requires: [ISidebarModel],
  activate: (app: JupyterFrontEnd, model: SidebarModel) =>
    new Actions(app, model)
};

const sidebar: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-skills:sidebar',
  description: "Shows the skills of the active notebook's workspace.",
  autoStart: true,
  requires: [ISidebarModel, IActions],
  optional: [ICommandPalette, ILayoutRestorer],
  activate: (
    app: JupyterFrontEnd,
    model: SidebarModel,
    actions: Actions,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null
  ) => {
    const panel = new SkillsPanel(model, actions, app.commands);
    addCommands(app, palette, panel, model, actions);
    app.shell.add(panel, 'left', { rank: 350 });
    restorer?.add(panel, panel.id);
    openOnFirstUse(app, panel, model);
  }
};

const runs: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-skills:runs',
  description:
    "Keeps an agent's run and its requests up to date in their cell, after a reload or a restart.",
  autoStart: true,
  requires: [INotebookTracker, IKernelLinks],
  activate: (
    _: JupyterFrontEnd,
    notebooks: INotebookTracker,
    links: KernelLinks
  ) => {
    const follow = (panel: NotebookPanel) => {
      reconnectRunOutputs(panel);
      followRequestCards(panel, links);
    };
    notebooks.forEach(follow);
    notebooks.widgetAdded.connect((_, panel) => follow(panel));
  }
};

export default [
  ...editorPlugins,
  model,
  actions,
  sidebar,
  runs,
  ...pagePlugins
];
