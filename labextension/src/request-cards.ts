import { CodeCell } from '@jupyterlab/cells';
import { IDisplayData, isDisplayData } from '@jupyterlab/nbformat';
import { NotebookPanel } from '@jupyterlab/notebook';
import { JSONExt } from '@lumino/coreutils';

import { KernelLink } from './link';
import { KernelLinks } from './links';
import { IRequestMark, REQUEST_KEY } from './protocol';

const WIDGET = 'application/vnd.jupyter.widget-view+json';

/** A request's card among a cell's outputs. */
interface IRequestCard extends IRequestMark {
  /** The id of its widget's model, unless it is plain HTML. */
  widget: string | null;
  output: IDisplayData;
  replace(output: IDisplayData): void;
}

/**
 * Keep a notebook's request cards true once the kernel of their widgets is gone. Each becomes plain
 * HTML, which points to the sidebar, and is drawn again when its request is settled.
 */
export function followRequestCards(
  panel: NotebookPanel,
  links: KernelLinks
): void {
  const { sessionContext } = panel;
  let requests: unknown;
  const look = () => {
    const kernel = sessionContext.session?.kernel;
    const link = links.all.find(each => each.kernel === kernel);
    if (link?.phase === 'restarting') {
      cardsOf(panel).forEach(dropWidget);
    } else if (link?.state?.usable && link.state.requests !== requests) {
      requests = link.state.requests;
      void panel.context.ready.then(() =>
        cardsOf(panel)
          .filter(({ widget, status }) => widget || status === 'pending')
          .forEach(card => void renew(card, link))
      );
    }
  };
  links.changed.connect(look);
  panel.disposed.connect(() => links.changed.disconnect(look));
  sessionContext.kernelChanged.connect(
    (_, { oldValue }) => oldValue && cardsOf(panel).forEach(dropWidget)
  );
}

async function renew(card: IRequestCard, link: KernelLink): Promise<void> {
  const { id, widget, output } = card;
  try {
    const now = await link.call('request_output', { id, widget });
    if (now && (widget || now.status !== card.status)) {
      card.replace({
        ...output,
        data: { 'text/html': now.html, 'text/plain': now.text },
        metadata: { [REQUEST_KEY]: { id, status: now.status } }
      });
    }
  } catch (error) {
    console.warn(`The card of the request ${id} was not renewed.`, error);
  }
}

function dropWidget({ widget, output, replace }: IRequestCard): void {
  if (widget) {
    const data = { ...output.data };
    delete data[WIDGET];
    replace({ ...output, data });
  }
}

function cardsOf(panel: NotebookPanel): IRequestCard[] {
  const cards: IRequestCard[] = [];
  for (const cell of panel.isDisposed ? [] : panel.content.widgets) {
    const outputs = cell instanceof CodeCell ? cell.model.outputs : null;
    for (let at = 0; outputs && at < outputs.length; at++) {
      const mark = outputs.get(at).metadata[REQUEST_KEY];
      const output = mark ? outputs.get(at).toJSON() : null;
      if (output && isDisplayData(output)) {
        const view = output.data[WIDGET] as { model_id: string } | undefined;
        const replace = (fresh: IDisplayData) => {
          // The cell may have run again while the kernel was asked.
          const now = cell.isDisposed ? undefined : outputs.get(at);
          if (now && JSONExt.deepEqual(now.toJSON(), output)) {
            outputs.set(at, fresh);
          }
        };
        const widget = view?.model_id ?? null;
        cards.push({
          ...(mark as unknown as IRequestMark),
          widget,
          output,
          replace
        });
      }
    }
  }
  return cards;
}
