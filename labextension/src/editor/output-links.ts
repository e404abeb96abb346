import { showErrorMessage } from '@jupyterlab/apputils';
import { NotebookPanel } from '@jupyterlab/notebook';
import { CommandRegistry } from '@lumino/commands';
import { Signal } from '@lumino/signaling';

import { KernelLinks } from '../links';
import { IOpenArgs, openFile } from './open';

/** The parts of outputs that may name a file: errors, standard error, and our cards. */
const TEXTS = `.jp-OutputArea-output:is(
    [data-mime-type='application/vnd.jupyter.error'],
    [data-mime-type='application/vnd.jupyter.stderr']
  ) pre, .jp-Skills-output :is(pre, :not(pre) > code)`;
const PAUSE_MS = 150;
/** Only this much of the end of a text is looked through. */
const MAX_LENGTH = 20_000;
/** How many texts one call holds, so that a cell never waits long behind it. */
const BATCH = 25;

/**
 * Turns the names of a workspace's files in a notebook's outputs into links.
 * Only the page changes, so a saved notebook holds no path that would go out of date.
 */
export class OutputLinker {
  constructor(
    private readonly _panel: NotebookPanel,
    private readonly _links: KernelLinks,
    private readonly _commands: CommandRegistry
  ) {
    const observer = new MutationObserver(records => {
      if (records.some(({ target }) => !isInEditor(target))) {
        this._schedule();
      }
    });
    observer.observe(_panel.content.node, {
      childList: true,
      subtree: true,
      attributeFilter: ['open']
    });
    _links.changed.connect(this._schedule, this);
    _panel.disposed.connect(() => {
      observer.disconnect();
      Signal.clearData(this);
    });
  }

  private _schedule(): void {
    this._isDue = true;
    this._timer ??= window.setTimeout(() => {
      this._isDue = false;
      void this._linkSome()
        .catch(error => console.warn('Outputs were not linked.', error))
        .finally(() => {
          this._timer = undefined;
          if (this._isDue) {
            this._schedule();
          }
        });
    }, PAUSE_MS);
  }

  private async _linkSome(): Promise<void> {
    const session = !this._panel.isDisposed && this._panel.sessionContext;
    const kernel = session && session.session?.kernel;
    const link = this._links.all.find(each => each.kernel === kernel);
    if (!link?.state || link.busy) {
      return;
    }
    const workspace = link.state.workspace.id;
    const batch = [
      ...this._panel.content.node.querySelectorAll<HTMLElement>(TEXTS)
    ]
      .filter(node => !node.closest('details:not([open])'))
      .map(node => ({ node, text: textOf(node) }))
      .filter(({ node, text }) => this._done.get(node) !== text)
      .filter(({ text }) => /[./]\w/.test(text))
      .slice(0, BATCH);
    if (!batch.length) {
      return;
    }
    const texts = batch.map(({ text }) => text.slice(-MAX_LENGTH));
    const found = await link.call('file_links', { texts });
    batch.forEach(({ node, text }, index) => {
      this._done.set(node, text);
      const offset = text.length - texts[index].length;
      const links = textOf(node) === text ? found[index] : [];
      for (const { start, end, place, line } of links) {
        const anchor = this._anchor({ workspace, place, line });
        if (node.title) {
          wrap(node, 0, node.textContent.length, anchor);
        } else {
          wrap(node, offset + start, offset + end, anchor);
        }
      }
    });
    this._isDue = true;
  }

  private _anchor(args: IOpenArgs): HTMLAnchorElement {
    const anchor = document.createElement('a');
    anchor.className = 'jp-Skills-fileLink';
    anchor.href = '#';
    anchor.dataset.lmSuppressShortcuts = 'true'; // or Enter would edit the cell
    anchor.onclick = event => {
      event.preventDefault();
      openFile(this._commands, args).catch((error: Error) =>
        showErrorMessage('Skills', error.message)
      );
    };
    return anchor;
  }

  private _done = new WeakMap<Element, string>();
  private _isDue = false;
  private _timer: number | undefined;
}

/** A card may show a short label for a file, and give the path as its title. */
function textOf(node: HTMLElement): string {
  return node.title || node.textContent;
}

function isInEditor(node: Node): boolean {
  return node instanceof Element && node.closest('.cm-editor') !== null;
}

/** Move a span of a node's text into an anchor, which takes the place of any that JupyterLab made. */
function wrap(node: Element, start: number, end: number, anchor: Element) {
  const span = () => {
    const range = document.createRange();
    const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
    for (let at = 0; at < end && texts.nextNode();) {
      const text = texts.currentNode as Text;
      if (at <= start) {
        range.setStart(text, Math.min(start - at, text.length));
      }
      range.setEnd(text, Math.min(end - at, text.length));
      at += text.length;
    }
    return range;
  };
  const before = span();
  [...node.querySelectorAll('a')]
    .filter(other => before.intersectsNode(other))
    .forEach(other => other.replaceWith(...other.childNodes));
  const range = span();
  anchor.append(range.extractContents());
  range.insertNode(anchor);
}
