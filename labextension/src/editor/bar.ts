import { showPanel } from '@codemirror/view';
import { CodeMirrorEditor } from '@jupyterlab/codemirror';

/** A piece of text in a bar. With `onClick` it is a button. */
export interface IBarItem {
  text: string;
  tone?: 'warning' | 'error';
  onClick?: () => void;
}

/** A line above or below an editor's text, which is there only while it has items. */
export class Bar {
  constructor(editor: CodeMirrorEditor, kind: 'notice' | 'status') {
    this._node.className = `jp-Skills-editorBar jp-Skills-${kind}Bar`;
    this._node.role = kind === 'notice' ? 'alert' : 'group';
    this._node.ariaLabel = `Skill ${kind}`;
    this._node.hidden = true;
    this._editor = editor;
    this._isTop = kind === 'notice';
  }

  show(...items: IBarItem[]): void {
    const shown = JSON.stringify(items);
    if (shown === this._shown) {
      return;
    }
    if (items.length && !this._isInEditor) {
      this._isInEditor = true;
      const panel = { dom: this._node, top: this._isTop };
      this._editor.injectExtension(showPanel.of(() => panel));
    }
    const hadFocus = this._node.contains(document.activeElement);
    this._shown = shown;
    this._node.hidden = !items.length;
    this._node.replaceChildren(...items.map(render));
    if (hadFocus) {
      this._editor.focus();
    }
  }

  private readonly _editor: CodeMirrorEditor;
  private _isInEditor = false;
  private readonly _isTop: boolean;
  private readonly _node = document.createElement('div');
  private _shown = '[]';
}

function render({ text, tone, onClick }: IBarItem): HTMLElement {
  const node = document.createElement(onClick ? 'button' : 'span');
  node.textContent = text;
  node.onclick = onClick ?? null;
  if (tone) {
    node.dataset.tone = tone;
  }
  return node;
}
