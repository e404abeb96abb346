import { JupyterFrontEnd } from '@jupyterlab/application';
import { DocumentWidget } from '@jupyterlab/docregistry';
import { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';
import { Widget } from '@lumino/widgets';

import { DRIVE } from './drive';
import { KernelLinks } from './links';

/**
 * Chooses the notebook whose kernel the sidebar shows: the one in front, or else one in the
 * workspace of the file or the skill's page in front, or else the one that was last chosen.
 */
export class FrontNotebook {
  notebook: NotebookPanel | null = null;
  readonly changed = new Signal<this, void>(this);

  constructor(
    private readonly _app: JupyterFrontEnd,
    private readonly _tracker: INotebookTracker,
    private readonly _links: KernelLinks
  ) {
    _app.shell.currentChanged?.connect(this._choose);
    _tracker.currentChanged.connect(this._choose);
    _links.changed.connect(this._choose);
    _tracker.widgetAdded.connect((_, notebook) => {
      notebook.sessionContext.kernelChanged.connect(this._choose);
      notebook.disposed.connect(this._choose);
    });
    void _app.restored.then(this._choose);
    this._choose();
  }

  private _choose = (): void => {
    const front = this._app.shell.currentWidget;
    let best = this.notebook?.isDisposed ? null : this.notebook;
    best ??= this._tracker.currentWidget;
    if (front instanceof NotebookPanel) {
      best = front;
    } else if (front) {
      this._tracker.forEach(notebook => {
        if (!best || this._fit(notebook, front) > this._fit(best, front)) {
          best = notebook;
        }
      });
    }
    if (best !== this.notebook) {
      this.notebook = best;
      this.changed.emit();
    }
  };

  /**
   * How well a notebook's workspace fits a widget. Best is the innermost one that holds the file.
   * While a kernel has yet to name its workspace, the folders that the two paths share count.
   */
  private _fit(notebook: NotebookPanel, widget: Widget): number {
    const path = widget instanceof DocumentWidget ? widget.context.path : '';
    const id = path.startsWith(`${DRIVE}:`)
      ? path.slice(DRIVE.length + 1).split('/')[0]
      : widget.node.dataset.workspace;
    if (!id && !path) {
      return 0;
    }
    const kernel = notebook.sessionContext.session?.kernel;
    const workspace = kernel && this._links.to(kernel).state?.workspace;
    if (id) {
      return Number(id === workspace?.id);
    }
    if (!workspace) {
      const own = notebook.context.path.split('/');
      const names = path.split('/');
      const shared = names.findIndex((name, at) => name !== own[at]);
      return Math.max(shared, 0) / names.length;
    }
    const root = workspace.served;
    const holds = root === '' || (root !== null && path.startsWith(`${root}/`));
    return holds ? root.length + 1 : 0;
  }
}
