import {
  ILabShell,
  ILayoutRestorer,
  IRouter,
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { PageConfig, URLExt } from '@jupyterlab/coreutils';
import { IEditorTracker } from '@jupyterlab/fileeditor';
import { INotebookTracker } from '@jupyterlab/notebook';

import { Actions, IActions } from './actions';
import { addCommands } from './commands';
import { DRIVE, SkillsDrive } from './drive';
import { IKernelLinks, KernelLinks } from './links';
import { ISidebarModel, SidebarModel } from './model';
import { SkillsPanel } from './panel';

const drive: JupyterFrontEndPlugin<KernelLinks> = {
  id: 'jupyter-skills:drive',
  description: 'Opens and saves skill files from dot-folders and stores.',
  autoStart: true,
  provides: IKernelLinks,
  activate: ({ serviceManager }: JupyterFrontEnd) => {
    const { contents, kernels, serverSettings } = serviceManager;
    const links = new KernelLinks(kernels);
    contents.addDrive(new SkillsDrive(links, serverSettings));
    return links;
  }
};

const readOnly: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-skills:read-only',
  description: 'Locks the editor of a skill file that a rule denies writing.',
  autoStart: true,
  requires: [IEditorTracker],
  activate: (app: JupyterFrontEnd, editors: IEditorTracker) => {
    editors.widgetAdded.connect((_, { content, context }) => {
      if (app.serviceManager.contents.driveName(context.path) === DRIVE) {
        void context.ready.then(() =>
          content.editor.setOption('readOnly', !context.contentsModel?.writable)
        );
      }
    });
  }
};

const address: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-skills:address',
  description:
    "Keeps the drive's paths out of the page's URL, where a reload would look for a file browser.",
  autoStart: true,
  requires: [IRouter],
  optional: [ILabShell],
  activate: (
    app: JupyterFrontEnd,
    router: IRouter,
    shell: ILabShell | null
  ) => {
    const forget = () => {
      const path = PageConfig.getOption('treePath');
      if (app.serviceManager.contents.driveName(path) === DRIVE) {
        PageConfig.setOption('treePath', '');
        const url = URLExt.parse(PageConfig.getUrl({}));
        router.navigate(url.pathname, { skipRouting: true });
      }
    };
    // JupyterLab writes the URL on this same signal, so we come after it.
    shell?.currentPathChanged.connect(() => queueMicrotask(forget));
  }
};

const model: JupyterFrontEndPlugin<SidebarModel> = {
  id: 'jupyter-skills:model',
  description: 'Follows the workspace of the document in front.',
  provides: ISidebarModel,
  requires: [IKernelLinks, INotebookTracker],
  activate: (
    _: JupyterFrontEnd,
    links: KernelLinks,
    notebooks: INotebookTracker
  ) => new SidebarModel(notebooks, links)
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
    const panel = new SkillsPanel(model, actions);
    addCommands(app, palette, panel, model, actions);
    panel.addToolbarButtons(app.commands);
    app.shell.add(panel, 'left', { rank: 350 });
    restorer?.add(panel, panel.id);
  }
};

export default [drive, readOnly, address, model, actions, sidebar];
