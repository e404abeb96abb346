import React, { useEffect, useState } from 'react';

import { IOtherFolder } from '../protocol';
import { Action, Fold, ISectionProps, plural, Progress } from './common';

/** The search goes through the whole workspace, so it waits for a pause in the changes. */
const PAUSE_MS = 1000;

/** The folders of skills that are in no source, each with a button that makes it one. */
export function Elsewhere({ state, model, actions }: ISectionProps) {
  const [folders, setFolders] = useState<IOtherFolder[]>([]);
  const { busy } = model;

  useEffect(() => {
    let current = true;
    const ask = async () => {
      const found = await model.call('other_folders', {}).catch(() => []);
      if (current) {
        setFolders(found);
      }
    };
    const timer = window.setTimeout(() => busy || void ask(), PAUSE_MS);
    return () => {
      current = false;
      window.clearTimeout(timer);
    };
  }, [model, state.sources, busy]);

  const add = async (folder: string) => {
    await actions.addSource(folder);
    setFolders(all => all.filter(one => one.folder !== folder));
  };
  const count = folders.reduce((sum, { skills }) => sum + skills, 0);
  const summary = (
    <span>
      <b>Found elsewhere</b>{' '}
      <span className="jp-Skills-muted">{plural(count, 'skill')}</span>
    </span>
  );
  return count ? (
    <Fold summary={summary} open>
      {() => (
        <ul className="jp-Skills-elsewhere" aria-label="Found elsewhere">
          {folders.map(({ folder, skills }) => (
            <li key={folder} className="jp-Skills-pair">
              <span>
                <code>{folder}/</code>
                <span className="jp-Skills-byline jp-Skills-muted">
                  {plural(skills, 'skill')}{' '}
                  <Progress model={model} subject={folder} />
                </span>
              </span>
              <Action
                label={`Add Source ${folder}`}
                waiting={model.progress(folder) !== null}
                action={() => add(folder)}
              >
                Add Source
              </Action>
            </li>
          ))}
        </ul>
      )}
    </Fold>
  ) : null;
}
