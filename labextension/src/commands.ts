import { JupyterFrontEnd } from '@jupyterlab/application';
import { ICommandPalette, InputDialog } from '@jupyterlab/apputils';
import { addIcon, LabIcon, refreshIcon } from '@jupyterlab/ui-components';

import { Actions, report } from './actions';
import { confirmApproval } from './components/diff';
import { CommandIDs } from './components/status';
import { SidebarModel } from './model';
import { SkillsPanel } from './panel';
import { IChangeFacts, ISkillRow } from './protocol';

interface ICommand {
  label: string;
  icon?: LabIcon;
  /** By default a command is enabled while a kernel is connected. */
  enabled?: () => boolean;
  execute: () => Promise<unknown> | void;
}

/** Add every action of the sidebar to the command palette. Each asks for what it acts on. */
export function addCommands(
  app: JupyterFrontEnd,
  palette: ICommandPalette | null,
  panel: SkillsPanel,
  model: SidebarModel,
  actions: Actions
): void {
  const show = () => app.shell.activateById(panel.id);

  const onSkill = (
    label: string,
    fits: (skill: ISkillRow) => boolean,
    act: (skill: ISkillRow) => Promise<void>
  ): ICommand => {
    const skills = () => model.state?.skills.filter(fits) ?? [];
    const name = (skill: ISkillRow) => `${skill.name} (${skill.source})`;
    return {
      label: `${label}…`,
      enabled: () => skills().length > 0,
      execute: () => choose(label, skills(), name, act)
    };
  };
  const onRequest = (
    label: string,
    act: (request: IChangeFacts) => Promise<void>
  ): ICommand => ({
    label: `${label}…`,
    enabled: () => Boolean(model.state?.requests.length),
    execute: () => {
      show();
      return choose(
        label,
        model.state?.requests ?? [],
        ({ id, who, action, path }) => `${who}: ${action} ${path} (${id})`,
        act
      );
    }
  });
  const usable = (skill: ISkillRow) => !skill.broken && !skill.shadowed_by;

  const commands: Record<string, ICommand> = {
    'skills:show-panel': {
      label: 'Show Skills',
      enabled: () => true,
      execute: () => {
        show();
        panel.reveal('Skills');
      }
    },
    [CommandIDs.refresh]: {
      label: 'Refresh Skills',
      icon: refreshIcon,
      enabled: () => model.notebook !== null,
      execute: () => model.refresh()
    },
    [CommandIDs.newSkill]: {
      label: 'New Skill…',
      icon: addIcon,
      execute: () => actions.newSkill()
    },
    'skills:load-skill': onSkill(
      'Load Skill',
      skill => usable(skill) && !skill.loaded,
      skill => actions.load(skill)
    ),
    'skills:unload-skill': onSkill(
      'Unload Skill',
      skill => skill.loaded,
      skill => actions.unload(skill)
    ),
    'skills:insert-import': onSkill(
      'Insert Skill Import',
      skill => usable(skill) && skill.entrypoint !== null,
      skill => actions.insertImport(skill)
    ),
    'skills:open-file': onSkill(
      'Open Skill File',
      () => true,
      async skill => {
        const files = await model.call('list_files', { path: skill.path });
        await choose(`Open a file of ${skill.name}`, files, String, name =>
          actions.openFile(skill, name)
        );
      }
    ),
    'skills:run-script': onSkill('Run Skill Script', usable, skill =>
      actions.openSkill(skill, { tab: 'run' })
    ),
    'skills:test-skill': onSkill('Test Skill', usable, skill =>
      actions.openSkill(skill, { tab: 'tests', action: 'test' })
    ),
    'skills:approve-request': onRequest(
      'Approve Skill Request',
      async request => {
        if (await confirmApproval(request)) {
          await actions.approve(request.id);
        }
      }
    ),
    'skills:reject-request': onRequest('Reject Skill Request', ({ id }) =>
      actions.reject(id)
    ),
    'skills:measure-context': {
      label: 'Measure Agent Context',
      execute: () => {
        show();
        panel.reveal('Context');
        return actions.measure(model.agent);
      }
    },
    'skills:check-path': {
      label: 'Check Skill Permissions for a Path',
      execute: () => {
        show();
        panel.reveal('Permissions');
      }
    }
  };

  for (const [id, command] of Object.entries(commands)) {
    const {
      label,
      icon,
      enabled = () => model.state?.usable === true
    } = command;
    app.commands.addCommand(id, {
      label,
      caption: label,
      icon: args => (args.toolbar ? icon : undefined),
      isEnabled: enabled,
      execute: () => report(Promise.resolve(command.execute()))
    });
    palette?.addItem({ command: id, category: 'Skills' });
  }
  model.stateChanged.connect(() => {
    for (const id of [CommandIDs.newSkill, CommandIDs.refresh]) {
      app.commands.notifyCommandChanged(id);
    }
  });
}

async function choose<T>(
  title: string,
  choices: T[],
  name: (choice: T) => string,
  act: (choice: T) => Promise<void>
): Promise<void> {
  const items = choices.map(name);
  const { value } = await InputDialog.getItem({ title, items });
  if (value !== null) {
    await act(choices[items.indexOf(value)]);
  }
}
