import { useLayoutEffect, useRef } from 'preact/hooks';

const NEAR_END_PX = 40;

/** Keeps a box scrolled to its end as its last child grows, unless the reader has scrolled up or opened a card. */
export function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    const box = scroller.current!;
    let top = 0;
    box.addEventListener('scroll', () => {
      const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
      if (atEnd || box.scrollTop < top) follows.current = atEnd;
      top = box.scrollTop;
    });
    box.addEventListener('click', ({ target }) => {
      const control = (target as Element).closest('summary, .request button');
      if (control) follows.current = control.matches('button');
    });
    const observer = new ResizeObserver(() => follows.current && box.scrollTo({ top: box.scrollHeight }));
    for (const element of [box, box.lastElementChild!]) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { scroller, follow: () => void (follows.current = true) };
}
