import {
  ILabShell,
  IRouter,
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { CodeMirrorEditor } from '@jupyterlab/codemirror';
import { PageConfig, URLExt } from '@jupyterlab/coreutils';
import { DocumentRegistry } from '@jupyterlab/docregistry';
import { IEditorTracker } from '@jupyterlab/fileeditor';
import { INotebookTracker } from '@jupyterlab/notebook';
import { MessageLoop } from '@lumino/messaging';
import { Widget } from '@lumino/widgets';

import { DRIVE, ISkillsDrive, SkillsDrive } from '../drive';
import { IKernelLinks, KernelLinks } from '../links';
import { WorkspaceFile } from './file';
import { Follower } from './follower';
import { Linter } from './linter';
import { Notice } from './notice';
import { addOpenCommand } from './open';
import { OutputLinker } from './output-links';

const LIST_PROBLEMS = 'jupyter-skills:list-problems';

const links: JupyterFrontEndPlugin<KernelLinks> = {
  id: 'jupyter-skills:links',
  description: 'Connects the page to the kernels that hold skills.',
  provides: IKernelLinks,
  activate: (app: JupyterFrontEnd) =>
    new KernelLinks(app.serviceManager.kernels)
};

const drive: JupyterFrontEndPlugin<SkillsDrive> = {
  id: 'jupyter-skills:drive',
  description: 'Opens and saves skill files from dot-folders and stores.',
  autoStart: true,
  provides: ISkillsDrive,
  requires: [IKernelLinks],
  activate: (app: JupyterFrontEnd, links: KernelLinks) => {
    const { contents } = app.serviceManager;
    const drive = new SkillsDrive(links, contents, app.restored);
    contents.addDrive(drive);
    addOpenCommand(app);
    return drive;
  }
};

const editor: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-skills:editor',
  description:
    "Underlines a skill's problems, and keeps its open files up to date.",
  autoStart: true,
  requires: [IKernelLinks, ISkillsDrive, IEditorTracker],
  optional: [ICommandPalette],
  activate: (
    app: JupyterFrontEnd,
    links: KernelLinks,
    drive: SkillsDrive,
    editors: IEditorTracker,
    palette: ICommandPalette | null
  ) => {
    const { contents } = app.serviceManager;
    const followers = new WeakMap<DocumentRegistry.Context, Follower>();
    const linters = new WeakMap<Widget, Linter>();

    const attach = (widget: NonNullable<typeof editors.currentWidget>) => {
      const { context, content } = widget;
      if (!(content.editor instanceof CodeMirrorEditor)) {
        return;
      }
      const follower =
        followers.get(context) ??
        new Follower(new WorkspaceFile(context, links), contents, drive);
      followers.set(context, follower);
      new Notice(widget, content.editor, follower);
      const linter = new Linter(widget, content.editor, follower.file);
      linters.set(widget, linter);
      MessageLoop.installMessageHook(widget, (_, { type }) => {
        if (type === 'after-show' || type === 'after-attach') {
          follower.look();
          queueMicrotask(() => linter.refresh()); // once the widget counts as visible
        }
        return true;
      });
    };
    editors.forEach(attach);
    editors.widgetAdded.connect((_, widget) => attach(widget));

    const current = () => {
      const widget = app.shell.currentWidget;
      return widget ? linters.get(widget) : undefined;
    };
    app.commands.addCommand(LIST_PROBLEMS, {
      label: 'List Problems in This File',
      isEnabled: () => current()?.hasProblems ?? false,
      execute: () => current()?.listProblems()
    });
    palette?.addItem({ command: LIST_PROBLEMS, category: 'Skills' });
  }
};

const outputLinks: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-skills:output-links',
  description: "Links the files that a cell's error or card names.",
  autoStart: true,
  requires: [IKernelLinks, INotebookTracker],
  activate: (
    app: JupyterFrontEnd,
    links: KernelLinks,
    notebooks: INotebookTracker
  ) => {
    notebooks.forEach(panel => new OutputLinker(panel, links, app.commands));
    notebooks.widgetAdded.connect(
      (_, panel) => new OutputLinker(panel, links, app.commands)
    );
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

export default [links, drive, editor, outputLinks, address];
