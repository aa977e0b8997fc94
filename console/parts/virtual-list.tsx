import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** In pixels. Every row has this height, so that any row's place is known without drawing the others. */
const ROW = 52;
const SPARE_ROWS = 8;

interface Props<T> {
  label: string;
  items: readonly T[];
  /** The index of the item that is shown beside the list, or -1. */
  current: number;
  onMove: (item: T) => void;
  /** Enter. */
  onOpen: () => void;
  /** With these, the items have tick boxes, which Space toggles. */
  ticks?: { has(item: T): boolean; toggle(item: T): void };
  children: (item: T) => ComponentChildren;
}

/** A list box that draws only the rows in view. It is one tab stop, and the arrow keys move within it. */
export function VirtualList<T>({ label, items, current, onMove, onOpen, ticks, children }: Props<T>) {
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);

  useLayoutEffect(() => {
    const list = box.current!;
    const y = Math.max(current, 0) * ROW;
    list.scrollTop = Math.min(y, Math.max(list.scrollTop, y + ROW - list.clientHeight));
    setTop(Math.floor(list.scrollTop / ROW));
  }, [current, items.length]);

  function onKeyDown(event: KeyboardEvent) {
    const page = Math.floor(box.current!.clientHeight / ROW);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    const step = event.key === ' ' || event.key === 'Enter' ? 0 : steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const item = items[Math.max(0, Math.min(items.length - 1, current + step))]!;
    onMove(item);
    if (event.key === ' ') ticks?.toggle(item);
    if (event.key === 'Enter') onOpen();
  }

  const first = Math.max(0, top - SPARE_ROWS);
  const end = Math.min(items.length, top + Math.ceil(innerHeight / ROW) + SPARE_ROWS);
  const drawn = Array.from({ length: end - first }, (_, index) => first + index);
  // Screen readers follow the current row, so it stays when it scrolls away.
  if (current >= 0 && !drawn.includes(current)) drawn.push(current);

  return (
    <div
      ref={box}
      class="list"
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-multiselectable={Boolean(ticks)}
      aria-activedescendant={current < 0 ? undefined : `${id}-${current}`}
      onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / ROW))}
      onKeyDown={onKeyDown}
    >
      <div role="presentation" style={{ height: `${items.length * ROW}px` }}>
        {drawn.map((index) => {
          const item = items[index]!;
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              class={index === current ? 'row current' : 'row'}
              style={{ top: `${index * ROW}px`, height: `${ROW}px` }}
              role="option"
              aria-posinset={index + 1}
              aria-setsize={items.length}
              aria-checked={ticks?.has(item)}
              aria-selected={ticks ? undefined : index === current}
              onClick={() => onMove(item)}
            >
              {ticks && <span class="tick" onClick={() => ticks.toggle(item)} />}
              {children(item)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
