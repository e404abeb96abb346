import { InputDialog } from '@jupyterlab/apputils';

import { OPEN_SKILL } from '../actions';
import { ISkillSummary } from '../protocol';
import { IWording, PageModel, Params } from './model';

const WORDINGS: Record<Params<'propose'>['action'], IWording> = {
  trust: {
    title: 'Review this code',
    confirm: 'Trust This Code',
    working: 'Trusting',
    caution:
      'Trusted Python runs outside the sandbox, with your files and your keys.'
  },
  publish: { title: 'Publish', confirm: 'Publish', working: 'Publishing' },
  update: { title: 'Update', confirm: 'Update', working: 'Updating' },
  remove: { title: 'Remove', confirm: 'Remove', working: 'Removing' },
  restore: { title: 'Restore', confirm: 'Restore', working: 'Restoring' }
};

/** Propose an action on the page's skill or, for a restore, on a change. */
export function propose(
  model: PageModel,
  action: keyof typeof WORDINGS,
  params: { subject?: string; to?: string } = {}
): Promise<void> {
  const subject = model.subject.path;
  return model.propose(WORDINGS[action], 'propose', {
    action,
    subject,
    ...params
  });
}

export async function publish(
  model: PageModel,
  skill: ISkillSummary
): Promise<void> {
  const to = await chooseSource(
    `Publish ${skill.name} to`,
    skill.publish_targets
  );
  if (to) {
    await propose(model, 'publish', { to });
  }
}

/** Fork the skill, and open the page of the copy. */
export async function fork(
  model: PageModel,
  skill: ISkillSummary
): Promise<void> {
  const to = await chooseSource(`Fork ${skill.name} to`, skill.fork_targets);
  const { subject } = model;
  const path =
    to &&
    (await model.perform('Forking', 'fork_skill', { path: subject.path, to }));
  if (path) {
    await model.commands.execute(OPEN_SKILL, { ...subject, path });
  }
}

export async function test(model: PageModel): Promise<void> {
  await model.perform('Testing', 'test_skill', { path: model.subject.path });
}

async function chooseSource(
  title: string,
  items: string[]
): Promise<string | null> {
  return items.length > 1
    ? (await InputDialog.getItem({ title, items })).value
    : items[0];
}
