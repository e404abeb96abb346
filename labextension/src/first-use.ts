import { JupyterFrontEnd } from '@jupyterlab/application';
import { IStateDB } from '@jupyterlab/statedb';

import { SidebarModel } from './model';
import { SkillsPanel } from './panel';

const KEY = 'jupyter-skills:opened';

/** Open the panel the first time that a workspace with skills is used, and never again for it. */
export function openOnFirstUse(
  app: JupyterFrontEnd,
  panel: SkillsPanel,
  model: SidebarModel,
  stateDB: IStateDB
): void {
  const seen = new Set<string>();
  const openOnce = async (workspace: string) => {
    await app.restored;
    if (!(await stateDB.fetch(`${KEY}:${workspace}`))) {
      panel.showQuietly(() => app.shell.activateById(panel.id));
      await stateDB.save(`${KEY}:${workspace}`, true);
    }
  };
  model.stateChanged.connect(() => {
    const { state } = model;
    if (state?.skills.length && !seen.has(state.workspace.id)) {
      seen.add(state.workspace.id);
      void openOnce(state.workspace.id);
    }
  });
}
