import { Dialog, showDialog } from '@jupyterlab/apputils';
import { HTMLSelect, ReactWidget } from '@jupyterlab/ui-components';
import React from 'react';

import { Actions } from '../actions';
import { KernelLink } from '../link';
import {
  IOfferedSkill,
  IOutcome,
  IProposalView,
  ISkillRow,
  ISourceRow
} from '../protocol';
import { Card, Failure } from './card';

/** Ask for an origin, show what it would bring, and install that. */
export async function install(
  link: KernelLink,
  actions: Actions
): Promise<void> {
  const found = await step({
    title: 'Install Skill',
    accept: 'Look Up',
    body: <Address />,
    act: async form => {
      const origin = form.get('origin') as string;
      return { origin, offered: await link.call('list_origin', { origin }) };
    }
  });
  if (!found) {
    return;
  }
  const { origin, offered } = found;
  const proposal: IProposalView | null = await step({
    title: 'Choose What to Install',
    accept: 'Preview',
    body: <Choice offered={offered} sources={link.state?.sources ?? []} />,
    act: async form => {
      const skills = form.getAll('skill').map(String);
      if (!skills.length) {
        throw new Error('Choose at least one skill.');
      }
      const source = (form.get('source') as string) || null;
      return link.call('propose_install', {
        origin,
        skills,
        source,
        replace: form.has('replace')
      });
    }
  });
  const id = proposal?.id;
  const outcome = id
    ? await step({
        title: 'Install This?',
        accept: 'Install',
        body: <Card card={proposal.card} />,
        isFinal: true,
        act: () => link.call('confirm', { id })
      })
    : proposal;
  if (outcome) {
    await conclude(outcome, link.state?.skills ?? [], actions);
  } else if (id) {
    await link.call('dismiss', { id });
  }
}

/** Say what was done, and offer what may come next. Of several skills, code to review comes first. */
async function conclude(
  {
    card,
    undo,
    skills = [],
    unreviewed = []
  }: Partial<IOutcome> & Pick<IOutcome, 'card'>,
  rows: ISkillRow[],
  actions: Actions
): Promise<void> {
  const offers = new Map<string, () => Promise<void>>();
  const skill = rows.find(({ path }) => path === (unreviewed[0] ?? skills[0]));
  if (undo) {
    offers.set('Undo…', () => actions.restore(undo));
  }
  if (skill) {
    offers.set(`Open ${skill.name}`, () => actions.openSkill(skill));
  }
  if (skill && unreviewed.length > 0) {
    const review = () => actions.openSkill(skill, { action: 'trust' });
    offers.set(`Review ${skill.name}…`, review);
  }
  const body = ReactWidget.create(<Card card={card} />);
  body.addClass('jp-Skills');
  const labels = ['Close', ...offers.keys()];
  const { button } = await showDialog({
    title: 'Install Skill',
    body,
    buttons: labels.map(label =>
      label === labels.at(-1)
        ? Dialog.okButton({ label })
        : Dialog.cancelButton({ label })
    )
  });
  await offers.get(button.label)?.();
}

interface IStep<T> {
  title: string;
  accept: string;
  body: React.ReactElement;
  /** Whether accepting changes something. Enter then does not accept, and Cancel cannot take it back. */
  isFinal?: boolean;
  act: (form: FormData) => Promise<T>;
}

/** Show a dialog that stays open, with what was typed, until its action succeeds. Null on Cancel. */
async function step<T>(options: IStep<T>): Promise<T | null> {
  const dialog = new StepDialog(options, new StepBody(options.body));
  await dialog.launch();
  return dialog.answer;
}

class StepDialog<T> extends Dialog<unknown> {
  answer: T | null = null;

  constructor(
    private readonly _step: IStep<T>,
    private readonly _form: StepBody
  ) {
    super({
      title: _step.title,
      body: _form,
      focusNodeSelector: '[name=origin], [name=skill]:enabled',
      defaultButton: _step.isFinal ? 0 : 1,
      buttons: [Dialog.cancelButton(), Dialog.okButton({ label: _step.accept })]
    });
    this.node.ariaLabel = _step.title;
  }

  override resolve(index = this._step.isFinal ? 0 : 1): void {
    if (index === 0) {
      this.reject();
    } else if (this._form.status !== 'working') {
      this._form.setStatus('working');
      this._step.act(this._form.values).then(
        answer => {
          this.answer = answer;
          super.resolve(index);
        },
        (error: Error) => this._form.setStatus(error)
      );
    }
  }

  /** Enter goes on from a check box too, as it does from a text box. */
  override handleEvent(event: Event): void {
    const isEnter = event instanceof KeyboardEvent && event.key === 'Enter';
    if (isEnter && event.target instanceof HTMLInputElement) {
      event.preventDefault();
      this.resolve();
    } else if (!(event instanceof MouseEvent && event.detail > 1)) {
      // The second click of a double click on Preview could land on Install.
      super.handleEvent(event);
    }
  }

  override reject(): void {
    if (!(this._step.isFinal && this._form.status === 'working')) {
      super.reject();
    }
  }
}

class StepBody extends ReactWidget {
  status: 'working' | Error | null = null;

  constructor(private readonly _fields: React.ReactElement) {
    super();
    this.addClass('jp-Skills');
    this.addClass('jp-SkillInstall');
  }

  get values(): FormData {
    return new FormData(this.node.querySelector('form') ?? undefined);
  }

  setStatus(status: 'working' | Error): void {
    this.status = status;
    this.update();
  }

  protected override render(): React.ReactElement {
    return (
      <>
        <form
          onSubmit={event => event.preventDefault()}
          tabIndex={0}
          aria-label="Install"
        >
          {this._fields}
        </form>
        <div role="status">
          {this.status === 'working' && (
            <p>Working… If a cell is running, this waits for it.</p>
          )}
        </div>
        {this.status instanceof Error && <Failure error={this.status} />}
      </>
    );
  }
}

function Address() {
  return (
    <>
      <label>
        Where is the skill?
        <input
          name="origin"
          type="text"
          className="jp-mod-styled"
          placeholder="https://github.com/owner/repo"
          spellCheck={false}
        />
      </label>
      <p className="jp-Skills-muted">
        Paste the URL of a git repository, of a folder in it or of an archive.{' '}
        <code>owner/repo</code> and a path on this machine work too. You will
        see what it brings before anything is installed.
      </p>
    </>
  );
}

function Choice({
  offered,
  sources
}: {
  offered: IOfferedSkill[];
  sources: ISourceRow[];
}) {
  const writable = sources.filter(source => source.write !== 'deny');
  const toggleAll = ({ target }: React.ChangeEvent<HTMLInputElement>) =>
    target.form
      ?.querySelectorAll<HTMLInputElement>('[name=skill]:enabled')
      .forEach(box => (box.checked = target.checked));
  return (
    <>
      <div className="jp-SkillPage-options">
        <label>
          Install into
          <HTMLSelect name="source">
            {writable.length === 0 && (
              <option value="">a new folder, skills</option>
            )}
            {writable.reverse().map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </HTMLSelect>
        </label>
        <label>
          <input type="checkbox" name="replace" />
          Replace a skill of the same name
        </label>
      </div>
      {offered.length > 1 && (
        <label className="jp-SkillInstall-skill">
          <input type="checkbox" onChange={toggleAll} />
          <span>All {offered.length.toLocaleString()} skills</span>
        </label>
      )}
      {offered.map(({ path, name, description, loads }) => (
        <label key={path} className="jp-SkillInstall-skill">
          <input
            type="checkbox"
            name="skill"
            value={path}
            disabled={!loads}
            defaultChecked={loads && offered.length === 1}
          />
          <span>
            <b>{name}</b> <span className="jp-Skills-muted">{path}</span>
            <span className="jp-SkillInstall-description" title={description}>
              {!loads && 'It does not load. '}
              {description}
            </span>
          </span>
        </label>
      ))}
    </>
  );
}
