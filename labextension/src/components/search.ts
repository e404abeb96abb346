import { useEffect, useMemo, useState } from 'react';

import { SidebarModel } from '../model';
import { ISkillRow } from '../protocol';

/**
 * The skills that fit a query, best first: as the verb `match` ranks them, and then those that
 * only contain its words. Until the kernel answers, which it does not in a cell, there are only
 * the latter, and `isFinal` is false.
 */
export function useSearch(
  model: SidebarModel,
  skills: ISkillRow[],
  query: string
): { found: ISkillRow[]; isFinal: boolean } {
  const [answer, setAnswer] = useState({ query: '', paths: [] as string[] });
  const { busy } = model;

  useEffect(() => {
    let current = true;
    if (query && !busy) {
      void model
        .call('search', { text: query })
        .catch(() => []) // the rows that contain the words remain
        .then(paths => current && setAnswer({ query, paths }));
    }
    return () => {
      current = false;
    };
  }, [model, skills, query, busy]);

  const isFinal = answer.query === query;
  const found = useMemo(
    () => (query ? rank(skills, query, isFinal ? answer.paths : []) : skills),
    [skills, query, isFinal, answer]
  );
  return { found, isFinal };
}

function rank(skills: ISkillRow[], query: string, ranked: string[]) {
  const text = query.toLowerCase();
  const words = text.split(/\s+/);
  const byPath = new Map(skills.map(skill => [skill.path, skill]));
  const containing = (field: (skill: ISkillRow) => string) =>
    skills.filter(skill => {
      const lower = field(skill).toLowerCase();
      return words.every(word => lower.includes(word));
    });
  const named = skills.filter(({ name }) => name.toLowerCase() === text);
  const ordered = [
    ...named.filter(skill => !skill.shadowed_by),
    ...ranked.flatMap(path => byPath.get(path) ?? []),
    ...containing(({ name }) => name),
    ...containing(({ name, description }) => `${name} ${description}`)
  ];
  return [...new Set(ordered)];
}
