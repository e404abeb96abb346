import { JupyterFrontEnd } from '@jupyterlab/application';
import { InputDialog, showErrorMessage } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { NotebookActions } from '@jupyterlab/notebook';
import { Token } from '@lumino/coreutils';

import { askForNewSkill } from './components/new-skill';
import { openFile } from './editor/open';
import { SidebarModel } from './model';
import { IDetails, IPlace, ISkillRow } from './protocol';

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

  load(skill: ISkillRow): Promise<void> {
    return this._model.act(skill.path, 'load', { name: skill.name });
  }

  unload(skill: ISkillRow): Promise<void> {
    return this._model.act(skill.path, 'unload', { name: skill.name });
  }

  test(skill: ISkillRow): Promise<void> {
    this._model.selected = skill.path;
    return this._model.act(`test ${skill.path}`, 'test', { name: skill.name });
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

  /** A skill's details, which the kernel keeps up to date from now on. */
  async details(skill: ISkillRow): Promise<IDetails> {
    const known = () => this._model.state?.details[skill.path];
    if (!known()) {
      await this._model.call('inspect', { path: skill.path });
    }
    const details = known();
    if (!details) {
      throw new Error(`The skill at ${skill.path} is gone.`);
    }
    return details;
  }

  async newSkill(): Promise<void> {
    const choice = await askForNewSkill(this._model.state?.sources ?? []);
    if (choice) {
      const path = await this._model.call('create', choice);
      const skill = this._model.state?.skills.find(one => one.path === path);
      this._model.selected = path;
      if (skill) {
        await this.openFile(skill, skill.manifest);
      }
    }
  }

  async insertImport(skill: ISkillRow): Promise<void> {
    const { import_line } = await this.details(skill);
    if (!import_line) {
      throw new Error(`${skill.name} has no entrypoint to import.`);
    }
    await this.insertCell(import_line);
  }

  /** Run a script from a new cell, where its output, its files and the stop button are. */
  async runScript(skill: ISkillRow, script: string): Promise<void> {
    const line = (await this.details(skill)).scripts[script];
    const { value } = await InputDialog.getText({
      title: `Run ${script} in the sandbox`,
      label: 'Arguments, if any, quoted as in a shell',
      okLabel: 'Run'
    });
    if (value !== null) {
      await this.insertCell(`${line} ${value}`.trim(), { run: true });
    }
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
