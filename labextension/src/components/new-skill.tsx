import { Dialog, showDialog } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';
import React from 'react';

import { ICalls, ISourceRow } from '../protocol';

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

  protected override render(): React.ReactElement {
    const writable = this._sources.filter(source => source.write !== 'deny');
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
      </>
    );
  }
}

/** Ask for a new skill's name, template and source. Null if the user cancels. */
export async function askForNewSkill(
  sources: ISourceRow[]
): Promise<Choice | null> {
  const { value } = await showDialog({
    title: 'New Skill',
    body: new NewSkillForm(sources),
    focusNodeSelector: 'input',
    buttons: [Dialog.cancelButton(), Dialog.okButton({ label: 'Create' })]
  });
  return value;
}
