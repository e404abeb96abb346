import { Dialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { Contents, ServerConnection } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import { SkillsDrive } from '../drive';
import { WorkspaceFile } from './file';

/** How a document stands to its file. `outdated` is for one that has unsaved edits. */
export type Standing = 'current' | 'loading' | 'outdated' | 'deleted';

/** Keeps a document in step with its file, and keeps a save from undoing a deletion unasked. */
export class Follower {
  standing: Standing = 'current';
  readonly changed = new Signal<this, void>(this);

  constructor(
    readonly file: WorkspaceFile,
    private readonly _contents: Contents.IManager,
    private readonly _drive: SkillsDrive
  ) {
    const { context } = file;
    if (context.model.collaborative) {
      return; // the server keeps such a document in step
    }
    this._guardSaves();
    file.changed.connect(this.look);
    context.fileChanged.connect(this.look);
    window.addEventListener('focus', this.look);
    context.disposed.connect(() =>
      window.removeEventListener('focus', this.look)
    );
  }

  /** Compare the document with its file. A look that is asked for during another comes after it. */
  readonly look = (): void => {
    this._isDue = true;
    if (this._isLooking || this._saves > 0) {
      return;
    }
    this._isDue = false;
    this._isLooking = true;
    void this._compare()
      .catch(error => console.warn('An open file was not followed.', error))
      .finally(() => {
        this._isLooking = false;
        if (this._isDue) {
          this.look();
        }
      });
  };

  /** Take the file's text. Unsaved edits stop that, unless the user has said to `discard` them. */
  async load({ discard = false } = {}): Promise<void> {
    const { context, isOnDrive } = this.file;
    const saved = await this._contents.get(context.path, {
      type: 'file',
      format: 'text',
      content: true,
      hash: true
    });
    if (context.model.dirty && !discard) {
      return this._stand('outdated');
    }
    this._stand('loading');
    try {
      const revert = () => context.revert();
      await (isOnDrive ? this._drive.holding(saved, revert) : revert());
      // JupyterLab keeps the old text if the file is empty.
      if (saved.content === '' && this._isCurrent(saved)) {
        context.model.fromString('');
        context.model.dirty = false;
      }
    } finally {
      this._stand('current');
    }
  }

  private async _compare(): Promise<void> {
    const { context, isOurs, isReachable } = this.file;
    if (!context.isReady || context.isDisposed || !isOurs || !isReachable) {
      return;
    }
    const saved = await this._describe(context.path);
    if (this._isDue || this._saves > 0) {
      return; // the answer may be from before a change of our own
    }
    if (!saved) {
      this._stand('deleted');
    } else if (this._isCurrent(saved)) {
      this._stand('current');
    } else {
      await this.load();
    }
  }

  /**
   * JupyterLab saves a document whose file has gone with no question, and has no hook before a save.
   * So these three members of the context are wrapped.
   */
  private _guardSaves(): void {
    const { context } = this.file;
    const [save, saveAs] = [context.save, context.saveAs];
    context.save = async () => {
      this._saves++;
      try {
        await this._confirmSave();
        await save.call(context);
      } finally {
        this._saves--;
        this.look();
      }
    };
    context.saveAs = () =>
      saveAs.call(context).catch(async (error: Error) => {
        await showErrorMessage('Save As Error', error.message);
        return false;
      });
    // Only autosave minds this. It waits while a save would have to ask, or would fail.
    const original = Object.getPrototypeOf(context) as { canSave?: boolean };
    Object.defineProperty(context, 'canSave', {
      get: () =>
        Reflect.get(original, 'canSave', context) &&
        this.standing === 'current' &&
        this._saves === 0 &&
        this.file.isReachable
    });
  }

  private async _confirmSave(): Promise<void> {
    const { context, isOurs, isOnDrive } = this.file;
    if (!context.isReady) {
      throw cancellation();
    }
    const name = PathExt.basename(context.path);
    try {
      if (!isOurs || (await this._describe(context.path))) {
        return;
      }
      this._stand('deleted');
      if (await confirmRevival(name)) {
        return isOnDrive ? undefined : await this._makeFolders(context.path);
      }
    } catch (error) {
      const { message } = error as Error;
      void showErrorMessage(`File Save Error for ${name}`, message);
    }
    throw cancellation();
  }

  private async _makeFolders(path: string): Promise<void> {
    const folder = PathExt.dirname(path);
    if (folder && !(await this._describe(folder, { hash: false }))) {
      await this._makeFolders(folder);
      await this._contents.save(folder, { type: 'directory' });
    }
  }

  /** A file's model without its content, or null if there is no such file. A folder has no hash. */
  private async _describe(
    path: string,
    { hash = true } = {}
  ): Promise<Contents.IModel | null> {
    try {
      return await this._contents.get(path, { content: false, hash });
    } catch (error) {
      if (
        error instanceof ServerConnection.ResponseError &&
        error.response.status === 404
      ) {
        return null;
      }
      throw error;
    }
  }

  private _isCurrent(saved: Contents.IModel): boolean {
    const known = this.file.context.contentsModel;
    return known?.hash && saved.hash
      ? known.hash === saved.hash
      : known?.last_modified === saved.last_modified;
  }

  private _stand(standing: Standing): void {
    if (standing !== this.standing) {
      this.standing = standing;
      this.changed.emit();
    }
  }

  private _isDue = false;
  private _isLooking = false;
  private _saves = 0;
}

async function confirmRevival(name: string): Promise<boolean> {
  const { button } = await showDialog({
    title: 'File Deleted',
    body:
      `${name} has been deleted or moved. If its skill has gone too, saving brings back ` +
      'this one file and none of the others.',
    buttons: [
      Dialog.cancelButton(),
      Dialog.warnButton({ label: 'Save This File' })
    ],
    defaultButton: 0
  });
  return button.accept;
}

/** The error by which JupyterLab's own dialogs end a save in silence. */
function cancellation(): Error {
  return Object.assign(new Error('Cancel'), { name: 'ModalCancelError' });
}
