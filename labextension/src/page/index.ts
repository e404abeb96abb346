import {
  ILabShell,
  ILayoutRestorer,
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import { FileDialog } from '@jupyterlab/filebrowser';
import { IEditorTracker } from '@jupyterlab/fileeditor';
import { INotebookTracker } from '@jupyterlab/notebook';
import { downloadIcon } from '@jupyterlab/ui-components';

import { Actions, IActions, OPEN_SKILL, report } from '../actions';
import { IKernelLinks, KernelLinks } from '../links';
import { ISidebarModel, SidebarModel } from '../model';
import { skillsIcon } from '../panel';
import { propose, test } from './acts';
import { UnsavedEdits } from './edits';
import { install } from './install';
import { PageModel, Subject, Tab, TABS } from './model';
import { SkillPage } from './widget';
import { CHOOSE_INPUTS } from './tabs/run';

const INSTALL_SKILL = 'jupyter-skills:install-skill';
const DISCOVERY_MS = 60_000;

/** Without a `workspace`, the skill is one of those that the sidebar shows. */
type OpenArgs = Partial<Subject> & { tab?: Tab; action?: 'test' | 'trust' };

const page: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-skills:page',
  description: "Opens a skill's page in the main area.",
  autoStart: true,
  requires: [
    IKernelLinks,
    ISidebarModel,
    IActions,
    IDocumentManager,
    IEditorTracker,
    INotebookTracker
  ],
  optional: [ILayoutRestorer, ILabShell],
  activate: (
    app: JupyterFrontEnd,
    links: KernelLinks,
    sidebar: SidebarModel,
    actions: Actions,
    manager: IDocumentManager,
    editors: IEditorTracker,
    notebooks: INotebookTracker,
    restorer: ILayoutRestorer | null,
    labShell: ILabShell | null
  ) => {
    const tracker = new WidgetTracker<SkillPage>({
      namespace: 'jupyter-skills-page'
    });
    const edits = new UnsavedEdits([editors, notebooks]);
    const relabel = () => {
      const pages = tracker.filter(each => !each.isDisposed);
      pages.forEach(each => each.relabel(pages));
    };

    const create = (subject: Subject) => {
      const widget = new SkillPage(
        new PageModel(subject, app.commands, sidebar, links, edits),
        actions
      );
      widget.id = idOf(subject);
      widget.node.dataset.workspace = subject.workspace; // for the sidebar to follow
      widget.title.caption = `The skill ${subject.path} of ${subject.root}`;
      widget.title.icon = skillsIcon;
      widget.title.closable = true;
      void tracker.add(widget);
      relabel();
      widget.model.stateChanged.connect(relabel);
      widget.disposed.connect(relabel);
      let saved: Tab | undefined;
      widget.model.stateChanged.connect(({ tab }) => {
        if (tab !== saved) {
          saved = tab;
          void tracker.save(widget);
        }
      });
      if (!widget.model.link) {
        // After a reload, the workspace's kernel may run with none of its notebooks open.
        void app.restored.then(() =>
          links.discover(AbortSignal.timeout(DISCOVERY_MS))
        );
      }
      // Jupyter Notebook's main area holds one document and nothing else.
      app.shell.add(widget, labShell ? 'main' : 'right', { type: 'Skill' });
      return widget;
    };

    app.commands.addCommand(OPEN_SKILL, {
      label: 'Open Skill',
      execute: ({ tab, action, ...named }: OpenArgs) => {
        const subject = subjectOf(named, sidebar);
        const widget =
          tracker.find(each => each.id === idOf(subject)) ?? create(subject);
        if (tab && TABS.includes(tab)) {
          widget.model.set({ tab });
        }
        app.shell.activateById(widget.id);
        const { model } = widget;
        if (action && !model.isOccupied) {
          report(action === 'test' ? test(model) : propose(model, action));
        }
      }
    });
    void restorer?.restore(tracker, {
      command: OPEN_SKILL,
      name: widget => widget.id,
      args: ({ model }) => ({ ...model.subject, tab: model.tab })
    });

    app.commands.addCommand(CHOOSE_INPUTS, {
      execute: async () => {
        const { value } = await FileDialog.getOpenFiles({
          manager,
          title: 'Choose Input Files',
          defaultPath: PathExt.dirname(
            sidebar.notebook?.context.localPath ?? ''
          )
        });
        return value?.map(file => file.path) ?? [];
      }
    });
  }
};

const installer: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-skills:install',
  description: 'Installs skills from a URL.',
  autoStart: true,
  requires: [IKernelLinks, ISidebarModel, IActions],
  optional: [ICommandPalette],
  activate: (
    app: JupyterFrontEnd,
    links: KernelLinks,
    sidebar: SidebarModel,
    actions: Actions,
    palette: ICommandPalette | null
  ) => {
    const current = () =>
      links.all.find(
        link => link.state?.usable && link.state === sidebar.state
      );
    app.commands.addCommand(INSTALL_SKILL, {
      label: 'Install Skill…',
      caption: 'Install Skill…',
      icon: args => (args.toolbar ? downloadIcon : undefined),
      isEnabled: () => current() !== undefined,
      execute: () => {
        const link = current();
        return link && report(install(link, actions));
      }
    });
    sidebar.stateChanged.connect(() =>
      app.commands.notifyCommandChanged(INSTALL_SKILL)
    );
    palette?.addItem({ command: INSTALL_SKILL, category: 'Skills' });
  }
};

function subjectOf(args: Partial<Subject>, sidebar: SidebarModel): Subject {
  const { workspace, root, path, name } = args;
  if (workspace && root && path && name) {
    return { workspace, root, path, name };
  }
  const { state } = sidebar;
  const row = state?.skills.find(skill =>
    path
      ? skill.path === path
      : skill.path === name || (skill.name === name && !skill.shadowed_by)
  );
  if (!state || !row) {
    throw new Error(`The sidebar shows no skill ${path ?? name}.`);
  }
  return {
    workspace: state.workspace.id,
    root: state.workspace.label,
    path: row.path,
    name: row.name
  };
}

function idOf({ workspace, path }: Subject): string {
  return `jupyter-skills-page-${workspace}${encodeURIComponent(path)}`;
}

export default [page, installer];
