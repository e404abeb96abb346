import { Dialog } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';
import React from 'react';

import { SidebarModel } from '../model';
import { ICalls, ISourceRow, IWorkspaceFacts } from '../protocol';
import { isDown } from './common';

type Choice = Parameters<ICalls['create']>[0];

const TEMPLATES = {
  instructions: 'Instructions only',
  script: 'A script',
  typescript: 'A TypeScript entrypoint',
  python: 'A Python entrypoint'
};

class NewSkillForm extends ReactWidget {
  constructor(private readonly _sources: ISourceRow[]) {
    super();
    this.addClass('jp-Skills-form');
  }

  getValue(): Choice {
    const field = (name: keyof Choice) =>
      this.node.querySelector<HTMLInputElement>(`[name=${name}]`)?.value ?? '';
    return {
      name: field('name').trim(),
      template: field('template'),
      source: field('source')
    };
  }

  /** Say why the skill was refused, or what it waits for. */
  notify(notice: string): void {
    this._notice = notice;
    this.update();
    this.node.querySelector('input')?.focus();
  }

  protected override render(): React.ReactElement {
    const writable = this._sources.filter(
      source => source.write !== 'deny' && !isDown(source)
    );
    return (
      <>
        <label>
          Name, in lower case with hyphens
          <input name="name" placeholder="order-helpers" spellCheck={false} />
        </label>
        <label>
          Start with
          <select name="template">
            {Object.entries(TEMPLATES).map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
        </label>
        {writable.length > 0 && (
          <label>
            Source
            <select name="source" defaultValue={writable.at(-1)?.name}>
              {writable.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        )}
        <p role="alert">{this._notice}</p>
      </>
    );
  }

  private _notice = '';
}

/** Stays open, with all that was typed, until the kernel has made the skill. */
class NewSkillDialog extends Dialog<Choice> {
  /** The new skill's virtual path. */
  path: string | undefined;

  constructor(
    private readonly _model: SidebarModel,
    private readonly _workspace: IWorkspaceFacts,
    private readonly _form: NewSkillForm
  ) {
    super({
      title: `New Skill in ${_workspace.label}`,
      body: _form,
      focusNodeSelector: 'input',
      buttons: [Dialog.cancelButton(), Dialog.okButton({ label: 'Create' })]
    });
  }

  override resolve(index?: number): void {
    if (index === 0) {
      super.resolve(index);
    } else {
      this._create().catch((error: Error) => this._form.notify(error.message));
    }
  }

  private async _create(): Promise<void> {
    if (this._model.state?.workspace.id !== this._workspace.id) {
      throw new Error(`The sidebar has left ${this._workspace.label}.`);
    }
    this._form.notify(this._model.busy ? 'Waiting for the kernel…' : '');
    const path = await this._model.act('new', 'create', this._form.getValue());
    if (path) {
      this.path = path;
      super.resolve();
    }
  }
}

/** Make a skill from a form, and return its virtual path unless the user cancels. */
export async function askForNewSkill(
  model: SidebarModel
): Promise<string | undefined> {
  if (!model.state) {
    return;
  }
  const { workspace, sources } = model.state;
  const dialog = new NewSkillDialog(
    model,
    workspace,
    new NewSkillForm(sources)
  );
  await dialog.launch();
  return dialog.path;
}
