import { JupyterFrontEnd } from '@jupyterlab/application';
import { showErrorMessage } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { NotebookActions } from '@jupyterlab/notebook';
import { Token } from '@lumino/coreutils';

import { confirmRestore } from './components/diff';
import { askForNewSkill } from './components/new-skill';
import { openFile } from './editor/open';
import { SidebarModel } from './model';
import { IPlace, ISkillRow } from './protocol';

export const OPEN_SKILL = 'jupyter-skills:open-skill';

export const IActions = new Token<Actions>(
  'jupyter-skills:IActions',
  'What a person can do with the skills that the sidebar shows.'
);

/** What a person can do, from the sidebar and from the command palette alike. */
export class Actions {
  constructor(
    private readonly _app: JupyterFrontEnd,
    private readonly _model: SidebarModel
  ) {}

  /** Open a skill's page. `where` may name one of its tabs, and an action to start there. */
  async openSkill(
    { name, path }: Pick<ISkillRow, 'name' | 'path'>,
    where: { tab?: string; action?: string } = {}
  ): Promise<void> {
    await this._app.commands.execute(OPEN_SKILL, { name, path, ...where });
  }

  async load({ name, path }: ISkillRow): Promise<void> {
    const note = await this._model.act(path, 'load', { name });
    if (note) {
      await showErrorMessage('The name is in use', note.replace(/`/g, ''));
    }
  }

  unload({ name, path }: ISkillRow): Promise<void> {
    return this._model.act(path, 'unload', { name });
  }

  measure(agent: string): Promise<void> {
    return this._model.act('measure', 'measure', { agent });
  }

  approve(id: string): Promise<void> {
    return this._model.act(id, 'approve', { id });
  }

  reject(id: string, message = ''): Promise<void> {
    return this._model.act(id, 'reject', { id, message });
  }

  /** Go on with the paused runs in a new cell, where their output and the stop button are. */
  resume(): Promise<void> {
    return this.insertCell('%skills resume', { run: true });
  }

  /** Undo a change, once the user has seen what that does. */
  async restore(id: string): Promise<void> {
    const preview = await this._model.act(id, 'preview_restore', { id });
    if (preview && (await confirmRestore(preview))) {
      await this._model.act(id, 'restore_change', { id, shown: preview.diff });
    }
  }

  addSource(folder: string): Promise<void> {
    return this._model.act(folder, 'add_source', { folder });
  }

  async newSkill(): Promise<void> {
    const path = await askForNewSkill(this._model);
    const skill = this._model.state?.skills.find(one => one.path === path);
    if (skill) {
      await this.openFile(skill, skill.manifest);
    }
  }

  async insertImport({ name, path }: ISkillRow): Promise<void> {
    const line = await this._model.call('import_line', { path });
    if (!line) {
      throw new Error(`${name} has no entrypoint to import.`);
    }
    await this.insertCell(line);
  }

  /** Put code in the active cell if that is an empty code cell, and else in a new one below. */
  async insertCell(code: string, { run = false } = {}): Promise<void> {
    const panel = this._model.notebook;
    if (!panel) {
      return;
    }
    const notebook = panel.content;
    const active = notebook.activeCell?.model;
    if (active?.type !== 'code' || active.sharedModel.getSource().trim()) {
      const index = notebook.activeCellIndex + 1;
      notebook.model?.sharedModel.insertCell(index, {
        cell_type: 'code',
        metadata: { trusted: true }
      });
      notebook.activeCellIndex = index;
    }
    notebook.deselectAll();
    notebook.activeCell?.model.sharedModel.setSource(code);
    this._app.shell.activateById(panel.id);
    // This rejects if another scroll takes its place.
    await notebook
      .scrollToItem(notebook.activeCellIndex)
      .catch(() => undefined);
    if (run) {
      void NotebookActions.run(notebook, panel.sessionContext);
    }
  }

  openFile(skill: ISkillRow, name: string): Promise<void> {
    return this.open({
      path: `${skill.path}/${name}`,
      served: skill.served === null ? null : PathExt.join(skill.served, name)
    });
  }

  /** Open one of the files of the workspace that the sidebar shows. */
  async open(place: IPlace, line: number | null = null): Promise<void> {
    const workspace = this._model.state?.workspace.id ?? '';
    await openFile(this._app.commands, { workspace, place, line });
  }
}

/** Start an action, and tell the user if it fails. */
export function report(action: Promise<unknown>): void {
  action.catch((error: Error) => showErrorMessage('Skills', error.message));
}
