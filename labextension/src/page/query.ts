import { useEffect, useRef, useState } from 'react';

import { ICalls } from '../protocol';
import { Answer, PageModel, Params } from './model';

/** What the kernel last said. Both are undefined until it has answered. */
export interface IQuery<T> {
  value?: T;
  error?: Error;
}

/** Keep the answer to a question fresh while it is `wanted`, with one call at a time. */
export function useQuery<M extends keyof ICalls>(
  model: PageModel,
  wanted: boolean,
  method: M,
  params: Params<M>
): IQuery<Answer<M>> {
  const { link, epoch, isVisible, work } = model;
  const question = JSON.stringify([method, params]);
  const [last, setLast] = useState<
    IQuery<Answer<M>> & { question: string; epoch: number }
  >();
  const isAsking = useRef(false);
  const isFresh = last?.question === question && last.epoch === epoch;

  useEffect(() => {
    if (link && wanted && isVisible && !work && !isFresh && !isAsking.current) {
      isAsking.current = true;
      void link
        .call(method, params)
        .then(
          value => ({ value }),
          (error: Error) => ({ error })
        )
        .then(answer => {
          isAsking.current = false;
          setLast({ ...answer, question, epoch });
        });
    }
  });

  // An old answer may stand while it is renewed, but not one that lay hidden meanwhile.
  const hasLapsed = useRef(false);
  hasLapsed.current = !isFresh && (hasLapsed.current || !wanted);
  return last?.question === question && !hasLapsed.current ? last : {};
}
