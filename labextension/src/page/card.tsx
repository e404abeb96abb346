import React, { useEffect, useRef } from 'react';

import { report } from '../actions';
import { Prose } from '../components/common';
import { linkable, linkFiles } from '../editor/output-links';
import { ICard } from '../protocol';
import { PageModel } from './model';
import { IQuery } from './query';

interface ICardProps {
  card: ICard;
  /** With a page, the files that the card names become links. */
  model?: PageModel;
  /** Called for a button that the card's template has marked `data-action`. */
  onAction?: (subject: string) => Promise<unknown>;
}

/** A verb's result, as the kernel has drawn it for a cell. */
export function Card({ card, model, onAction }: ICardProps) {
  const node = useRef<HTMLDivElement>(null);
  const link = model?.link;
  useEffect(() => {
    const top = node.current;
    if (!top || !model || !link) {
      return undefined;
    }
    const linkNew = () => {
      const texts = linkable(top, ':is(pre, :not(pre, a) > code):not(:has(a))');
      linkFiles(texts, link, model.commands, model.subject.path).catch(error =>
        console.warn('A card was not linked.', error)
      );
    };
    linkNew();
    top.addEventListener('toggle', linkNew, true);
    return () => top.removeEventListener('toggle', linkNew, true);
  }, [card.html, model, link]);

  const onClick = (event: React.MouseEvent) => {
    const target = event.target as Element;
    const button = target.closest<HTMLElement>('[data-action]');
    const href = target.closest('a')?.getAttribute('href');
    if (button && onAction && !model?.isOccupied) {
      report(onAction(button.dataset.subject ?? ''));
    } else if (href) {
      event.preventDefault(); // or the browser would leave JupyterLab
      report(follow(href, model));
    }
  };
  return (
    <div
      ref={node}
      className="jp-SkillCard jp-RenderedHTMLCommon"
      onClick={onClick}
      dangerouslySetInnerHTML={{ __html: card.html }}
    />
  );
}

/** Follow a link of a skill's instructions: to the web in a new tab, or to one of its files. */
async function follow(href: string, model?: PageModel): Promise<void> {
  if (/^(https?:|mailto:|\/\/)/i.test(href)) {
    window.open(href, '_blank', 'noopener,noreferrer');
  } else if (model?.link && !href.startsWith('#')) {
    const name = decodeURI(href.split('#')[0]);
    const skill = model.subject.path;
    const [[found]] = await model.link.call('file_links', {
      texts: [name],
      skill
    });
    if (!found) {
      throw new Error(`The skill has no file ${name}.`);
    }
    await model.openFile(found.place);
  }
}

/** A failure of a call, in the kernel's words. */
export function Failure({ error }: { error: Error }) {
  return (
    <div className="jp-SkillPage-notice" data-tone="error" role="alert">
      <p>
        <Prose>{error.message}</Prose>
      </p>
    </div>
  );
}

/** The card that a query gives, or why there is none. */
export function QueriedCard({
  query,
  ...props
}: Omit<ICardProps, 'card'> & { query: IQuery<ICard | null> }) {
  if (query.error) {
    return <Failure error={query.error} />;
  }
  if (query.value === undefined) {
    return <p className="jp-Skills-muted">Loading…</p>;
  }
  return query.value && <Card card={query.value} {...props} />;
}
