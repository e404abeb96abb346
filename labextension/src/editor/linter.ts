import {
  closeLintPanel,
  openLintPanel,
  setDiagnostics
} from '@codemirror/lint';
import { ChangeSpec } from '@codemirror/state';
import { EditorView, keymap } from '@codemirror/view';
import { CodeMirrorEditor } from '@jupyterlab/codemirror';
import { Signal } from '@lumino/signaling';
import { Widget } from '@lumino/widgets';

import { KernelLink } from '../link';
import { IDraftProblem, IDraftReport, MAX_EDIT_BYTES } from '../protocol';
import { Bar, IBarItem } from './bar';
import { diagnose } from './diagnostic';
import { isSame, WorkspaceFile } from './file';

/** The text is checked once the user has not typed for this long. */
const PAUSE_MS = 300;
/** The last check's underlines stay this long while the next is awaited. */
const GRACE_MS = 1000;

/** Underlines what `check` finds in an editor's text, and takes that away once it may be untrue. */
export class Linter {
  constructor(
    private readonly _widget: Widget,
    editor: CodeMirrorEditor,
    private readonly _file: WorkspaceFile
  ) {
    this._view = editor.editor;
    this._bar = new Bar(editor, 'status');
    editor.injectExtension([
      EditorView.updateListener.of(({ docChanged }) => {
        if (docChanged) {
          this._onEdit();
        }
      }),
      keymap.of([{ key: 'F8', run: () => this.listProblems() }])
    ]);
    _file.changed.connect(this.refresh, this);
    void _file.context.ready.then(() => this.refresh());
    _widget.disposed.connect(() => Signal.clearData(this));
  }

  get hasProblems(): boolean {
    return this._hasProblems;
  }

  /** Open the list of problems and put the focus in it, if there are any. */
  listProblems(): boolean {
    return this._hasProblems && openLintPanel(this._view);
  }

  /** Check the text, unless what is shown came from this very text and these very files. */
  refresh(): void {
    const { context, link, mayBeInSkill, isInQuestion } = this._file;
    if (this._widget.isDisposed || !context.isReady) {
      return;
    }
    if (!mayBeInSkill) {
      this._withdraw();
    } else if (!link) {
      this._withdraw(
        isInQuestion
          ? 'Waiting for the kernel…'
          : 'Not checked. No running notebook has this skill.'
      );
    } else if (isSame(this._shown, this._basis())) {
      return;
    } else if (link.busy) {
      this._withdraw('Not checked while the kernel is busy.');
    } else if (!this._widget.isVisible) {
      this._withdraw('Checking…');
    } else if (!this._isChecking) {
      void this._check(link);
    }
  }

  /** All that a result depends on. */
  private _basis(): unknown[] {
    const { link, address } = this._file;
    const { revision } = link?.state ?? {};
    return [this._view.state.doc, address?.path, link, revision];
  }

  private _onEdit(): void {
    window.clearTimeout(this._pause);
    // Typing that never pauses must not keep underlines which no kernel can renew.
    const isIdle = this._file.link?.busy === false;
    this._pause = window.setTimeout(
      () => this.refresh(),
      isIdle ? PAUSE_MS : 0
    );
  }

  private async _check(link: KernelLink): Promise<void> {
    const basis = this._basis();
    const text = this._view.state.doc.toString();
    const late = window.setTimeout(() => {
      if (!link.busy) {
        this._withdraw('Checking…');
      }
    }, GRACE_MS);
    this._isChecking = true;
    const result = await this._ask(link, text).catch((error: Error) => error);
    this._isChecking = false;
    window.clearTimeout(late);
    if (this._widget.isDisposed || !isSame(basis, this._basis())) {
      return this.refresh();
    }
    if (result instanceof Error) {
      this._withdraw(`Not checked. ${result.message}`);
    } else {
      this._isInSkill = result !== null;
      this._show(result);
    }
    this._shown = basis;
  }

  private async _ask(
    link: KernelLink,
    text: string
  ): Promise<IDraftReport | null> {
    if (new Blob([text]).size > MAX_EDIT_BYTES) {
      throw new Error(`The text is past ${MAX_EDIT_BYTES / 2 ** 20} MiB.`);
    }
    return link.call('check_text', { path: this._file.address!.path, text });
  }

  private _show(report: IDraftReport | null): void {
    this._underline(report?.problems ?? []);
    if (!report?.problems.length) {
      this._closeList();
    }
    this._bar.show(...(report ? [this._count(report), ...sizes(report)] : []));
  }

  /** Take the last result away, and say why there is no new one. */
  private _withdraw(reason?: string): void {
    if (!this._widget.isDisposed) {
      this._shown = [];
      this._underline([]);
      this._closeList();
      this._bar.show(...(reason && this._isInSkill ? [{ text: reason }] : []));
    }
  }

  private _underline(problems: IDraftProblem[]): void {
    if (problems.length || this._hasProblems) {
      this._widget.addClass('jp-Skills-checked');
      const { state } = this._view;
      const isWritable = Boolean(this._file.context.contentsModel?.writable);
      const all = problems.map(each =>
        diagnose(each, state.doc, isWritable ? this._fix : null)
      );
      this._view.dispatch(setDiagnostics(state, all));
    }
    this._hasProblems = problems.length > 0;
  }

  /** A fix is an undo step of its own. JupyterLab would join it to the typing around it. */
  private readonly _fix = (changes: ChangeSpec): void => {
    const { undoManager } = this._file.context.model.sharedModel as {
      undoManager?: { stopCapturing(): void };
    };
    undoManager?.stopCapturing();
    this._view.dispatch({ changes, userEvent: 'input.fix' });
    undoManager?.stopCapturing();
  };

  private _closeList(): void {
    const hadFocus = this._view.dom.contains(document.activeElement);
    if (closeLintPanel(this._view) && hadFocus) {
      this._view.focus();
    }
  }

  private _count({ problems }: IDraftReport): IBarItem {
    const counts = (['error', 'warning', 'note'] as const)
      .map(severity => ({
        severity,
        count: problems.filter(each => each.severity === severity).length
      }))
      .filter(({ count }) => count > 0);
    if (!counts.length) {
      return { text: 'No problems in this file' };
    }
    const worst = counts[0].severity;
    const words = counts.map(
      ({ severity, count }) => `${count} ${severity}${count > 1 ? 's' : ''}`
    );
    return {
      text: `${words.join(', ')} (F8)`,
      tone: worst === 'note' ? undefined : worst,
      onClick: () => this.listProblems()
    };
  }

  private readonly _bar: Bar;
  private _hasProblems = false;
  private _isChecking = false;
  /** False once a kernel has said that the file is memory, a run's, or lies between skills. */
  private _isInSkill = true;
  private _pause: number | undefined;
  private _shown: unknown[] = [];
  private readonly _view: EditorView;
}

function sizes({ size }: IDraftReport): IBarItem[] {
  const item = (label: string, value: number, limit: number, unit: string) => ({
    text: `${label} ${value.toLocaleString('en')} of ${limit.toLocaleString('en')} ${unit}`,
    tone: value > limit ? ('warning' as const) : undefined
  });
  if (!size) {
    return [];
  }
  const { description_length, description_limit } = size;
  return [
    item('Description:', description_length, description_limit, 'characters'),
    item('Body: about', size.body_tokens, size.body_limit, 'tokens')
  ];
}
