import { showErrorMessage } from '@jupyterlab/apputils';
import { NotebookPanel } from '@jupyterlab/notebook';
import { CommandRegistry } from '@lumino/commands';
import { Signal } from '@lumino/signaling';

import { KernelLink } from '../link';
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
    const batch = linkable(this._panel.content.node, TEXTS)
      .filter(node => this._done.get(node) !== textOf(node))
      .slice(0, BATCH);
    if (batch.length) {
      const texts = batch.map(textOf);
      await linkFiles(batch, link, this._commands);
      batch.forEach((node, index) => this._done.set(node, texts[index]));
      this._isDue = true;
    }
  }

  private _done = new WeakMap<Element, string>();
  private _isDue = false;
  private _timer: number | undefined;
}

/** Link the files that some elements name. A name may be from the folder of `skill`, a virtual path. */
export async function linkFiles(
  nodes: HTMLElement[],
  link: KernelLink,
  commands: CommandRegistry,
  skill?: string
): Promise<void> {
  if (!nodes.length || !link.state) {
    return;
  }
  const workspace = link.state.workspace.id;
  const whole = nodes.map(textOf);
  const texts = whole.map(text => text.slice(-MAX_LENGTH));
  const found = await link.call('file_links', { texts, skill });
  nodes.forEach((node, index) => {
    const offset = whole[index].length - texts[index].length;
    const links = textOf(node) === whole[index] ? found[index] : [];
    for (const { start, end, place, line } of links) {
      const anchor = anchorTo({ workspace, place, line }, commands);
      if (node.title) {
        wrap(node, 0, node.textContent.length, anchor);
      } else {
        wrap(node, offset + start, offset + end, anchor);
      }
    }
  });
}

/** The elements that a selector names, if they are not folded away and may name a file. */
export function linkable(within: Element, selector: string): HTMLElement[] {
  return [...within.querySelectorAll<HTMLElement>(selector)].filter(
    node => !node.closest('details:not([open])') && /[./]\w/.test(textOf(node))
  );
}

/** A card may show a short label for a file, and give the path as its title. */
function textOf(node: HTMLElement): string {
  return node.title || node.textContent;
}

function anchorTo(args: IOpenArgs, commands: CommandRegistry): Element {
  const anchor = document.createElement('a');
  anchor.className = 'jp-Skills-fileLink';
  anchor.href = '#';
  anchor.dataset.lmSuppressShortcuts = 'true'; // or Enter would edit the cell
  anchor.onclick = event => {
    event.preventDefault();
    openFile(commands, args).catch((error: Error) =>
      showErrorMessage('Skills', error.message)
    );
  };
  return anchor;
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
