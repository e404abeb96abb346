import { showErrorMessage } from '@jupyterlab/apputils';
import { CodeMirrorEditor } from '@jupyterlab/codemirror';
import { Signal } from '@lumino/signaling';
import { Widget } from '@lumino/widgets';

import { Bar, IBarItem } from './bar';
import { Follower } from './follower';

/** Shows in one editor how its document stands to the file, and locks it when it must not change. */
export class Notice {
  constructor(
    private readonly _widget: Widget,
    private readonly _editor: CodeMirrorEditor,
    private readonly _follower: Follower
  ) {
    this._bar = new Bar(_editor, 'notice');
    const { file } = _follower;
    _follower.changed.connect(this._update, this);
    file.changed.connect(this._update, this);
    file.context.fileChanged.connect(this._update, this);
    void file.context.ready.then(() => this._update());
    _widget.disposed.connect(() => Signal.clearData(this));
    this._update();
  }

  private _update(): void {
    const { file, standing } = this._follower;
    if (this._widget.isDisposed || !file.isOurs) {
      return this._bar.show();
    }
    const { isReady, contentsModel } = file.context;
    const isLoading = standing === 'loading';
    const isLocked = !isReady || isLoading || !contentsModel?.writable;
    this._editor.setOption('readOnly', isLocked);
    if (isLoading) {
      this._returnToPlace ??= placeKeeper(this._editor);
    } else {
      this._returnToPlace?.();
      this._returnToPlace = null;
    }
    this._bar.show(...this._items());
  }

  private _items(): IBarItem[] {
    const { file, standing } = this._follower;
    if (!file.context.isReady && !file.isReachable) {
      const text = file.link
        ? 'This file is read through the kernel, and will open when its cell ends.'
        : 'This file is read through a kernel. Open a notebook of its workspace, and it will appear.';
      return [{ text }];
    }
    if (standing === 'outdated') {
      return [
        { text: 'This file was changed elsewhere. You have unsaved edits.' },
        { text: 'Discard My Edits', onClick: () => this._discard() },
        { text: 'Save My Edits…', onClick: () => this._save() }
      ];
    }
    if (standing === 'deleted') {
      return [
        { text: 'This file has been deleted or moved.' },
        { text: 'Close', onClick: () => this._widget.close() }
      ];
    }
    return [];
  }

  private _discard(): void {
    this._follower
      .load({ discard: true })
      .catch((error: Error) => showErrorMessage('Skills', error.message));
  }

  private _save(): void {
    // The context has shown why, if it fails.
    this._follower.file.context.save().catch(() => undefined);
  }

  private readonly _bar: Bar;
  private _returnToPlace: (() => void) | null = null;
}

/** Note the cursor and the scroll position, and return how to go back to them in new text. */
function placeKeeper(editor: CodeMirrorEditor): () => void {
  const view = editor.editor;
  const { line, column } = editor.getCursorPosition();
  const { scrollTop, scrollLeft } = view.scrollDOM;
  return () => {
    const { doc } = view.state;
    const { from, to } = doc.line(Math.min(line + 1, doc.lines));
    view.dispatch({ selection: { anchor: Math.min(from + column, to) } });
    view.scrollDOM.scrollTo(scrollLeft, scrollTop);
  };
}
