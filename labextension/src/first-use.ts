import { JupyterFrontEnd } from '@jupyterlab/application';

import { SidebarModel } from './model';
import { SkillsPanel } from './panel';

/**
 * Open the panel the first time that a workspace with skills is used in this browser.
 * JupyterLab's own state would not do: each of its layouts has its own.
 */
export function openOnFirstUse(
  app: JupyterFrontEnd,
  panel: SkillsPanel,
  model: SidebarModel
): void {
  model.stateChanged.connect(({ state }) => {
    const key = `jupyter-skills:opened:${state?.workspace.id}`;
    if (state?.skills.length && !localStorage.getItem(key)) {
      localStorage.setItem(key, 'true');
      void app.restored.then(() =>
        panel.showQuietly(() => app.shell.activateById(panel.id))
      );
    }
  });
}
