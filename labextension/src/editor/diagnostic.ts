import { Diagnostic } from '@codemirror/lint';
import { ChangeSpec, Text } from '@codemirror/state';
import { EditorView } from '@codemirror/view';

import { IDraftProblem } from '../protocol';

/**
 * A problem of the text `doc` as CodeMirror takes it. Its fix does nothing to any other text.
 * A file that cannot be written has no `apply`.
 */
export function diagnose(
  { line, code, severity, message, fixed }: IDraftProblem,
  doc: Text,
  apply: ((changes: ChangeSpec) => void) | null
): Diagnostic {
  const { from, to, text } = doc.line(Math.min(line, doc.lines));
  const fix = (view: EditorView) => {
    if (fixed !== null && view.state.doc === doc) {
      apply?.(difference(doc.toString(), fixed));
    }
  };
  const isFixable = fixed !== null && apply !== null;
  return {
    from: from + Math.max(text.search(/[^ \t]/), 0),
    to,
    severity: severity === 'note' ? 'info' : severity,
    source: `${severity}: ${code}`,
    message,
    renderMessage: view => render(message, isFixable ? () => fix(view) : null),
    actions: isFixable ? [{ name: 'Fix', apply: fix }] : []
  };
}

/**
 * A message, with what it has in backticks as code. A row of the list is an ARIA option, which may
 * hold no button. So there the style sheet shows plain text in place of CodeMirror's button.
 */
function render(message: string, fix: (() => void) | null): Node {
  const node = document.createElement('span');
  node.className = 'jp-Skills-diagnostic';
  message.split(/`([^`\n]+)`/).forEach((text, index) => {
    const part = document.createElement(index % 2 ? 'code' : 'span');
    node.appendChild(part).textContent = text;
  });
  if (fix) {
    const hint = node.appendChild(document.createElement('span'));
    hint.className = 'jp-Skills-fixHint';
    hint.textContent = 'Fix (F)';
    hint.onclick = fix;
  }
  return node;
}

/** The change that turns one text into another, less their common start and end. */
function difference(old: string, text: string): ChangeSpec {
  const [a, b] = [[...old], [...text]]; // by code point, so that no pair is split
  const shortest = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shortest && a[start] === b[start]) {
    start++;
  }
  while (start + end < shortest && a.at(-1 - end) === b.at(-1 - end)) {
    end++;
  }
  return {
    from: a.slice(0, start).join('').length,
    to: a.slice(0, a.length - end).join('').length,
    insert: b.slice(start, b.length - end).join('')
  };
}
