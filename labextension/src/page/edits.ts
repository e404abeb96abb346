import { IWidgetTracker } from '@jupyterlab/apputils';
import { DocumentRegistry, IDocumentWidget } from '@jupyterlab/docregistry';
import { Signal } from '@lumino/signaling';

/** A document with unsaved edits, and its name from a skill's folder. */
export interface IEditedFile {
  name: string;
  context: DocumentRegistry.Context;
}

/** Knows which open documents have edits that no kernel can see yet. */
export class UnsavedEdits {
  readonly changed = new Signal<this, void>(this);

  constructor(trackers: IWidgetTracker<IDocumentWidget>[]) {
    for (const tracker of trackers) {
      tracker.forEach(widget => this._follow(widget.context));
      tracker.widgetAdded.connect((_, widget) => this._follow(widget.context));
    }
  }

  /** Those below any of these paths of one folder. */
  within(folders: string[]): IEditedFile[] {
    return [...this._open].flatMap(context => {
      const top = folders
        .map(folder => folder && `${folder}/`)
        .find(each => context.path.startsWith(each));
      return top !== undefined && context.isReady && context.model.dirty
        ? [{ name: context.path.slice(top.length), context }]
        : [];
    });
  }

  private _follow(context: DocumentRegistry.Context): void {
    if (this._open.has(context)) {
      return;
    }
    this._open.add(context);
    context.model.stateChanged.connect(
      (_, { name }) => name === 'dirty' && this.changed.emit()
    );
    context.pathChanged.connect(() => this.changed.emit());
    context.disposed.connect(() => {
      this._open.delete(context);
      this.changed.emit();
    });
  }

  private _open = new Set<DocumentRegistry.Context>();
}
