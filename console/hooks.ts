import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { ApiError } from './api.ts';

/** How soon a gateway that does not answer is asked again. */
const RETRY_MS = 2000;

export interface Load<T> {
  /** The last answer, which stays while the next is on its way. */
  data?: T;
  error?: Error;
  /** Whether `data` and `error` are for older inputs. */
  isPending: boolean;
  reload(this: void): void;
  /** Shows an answer that was got another way. */
  replace(this: void, data: T): void;
}

/** Loads whenever the inputs change: after a `delay` that further changes restart, and again `every` so many ms. */
export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: readonly unknown[],
  { delay = 0, every }: { delay?: number; every?: number } = {},
): Load<T> {
  const [round, setRound] = useState(0);
  const took = useRef(0);
  const ticket = useMemo(() => ({}), [...inputs, round]);
  const [state, setState] = useState<{ data?: T; error?: Error; ticket?: object }>({});
  useEffect(() => {
    const stop = new AbortController();
    async function run() {
      const start = performance.now();
      const outcome = await load(stop.signal).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (stop.signal.aborted) return;
      took.current = performance.now() - start;
      setState((last) => ({ ...last, ...outcome, ticket }));
      const pause = every ?? (outcome.error instanceof ApiError && outcome.error.status === 0 ? RETRY_MS : 0);
      if (pause) timer = setTimeout(() => void run(), pause);
    }
    // The gateway finishes even a request that was dropped, so slow ones wait for a longer pause in typing.
    const wait = Math.min(Math.max(delay, took.current), delay * 5);
    let timer = setTimeout(() => void run(), state.ticket ? wait : 0);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [ticket]);
  return {
    data: state.data,
    error: state.error,
    isPending: state.ticket !== ticket,
    reload: () => setRound((n) => n + 1),
    replace(data) {
      setState((last) => ({ ticket: last.ticket, data }));
      setRound((n) => n + 1);
    },
  };
}

/** Something that the user sets off, one at a time. */
export function useAction(): {
  run(this: void, work: () => Promise<void>): void;
  isBusy: boolean;
  error?: Error;
} {
  const [state, setState] = useState<{ isBusy: boolean; error?: Error }>({ isBusy: false });
  function run(work: () => Promise<void>) {
    if (state.isBusy) return;
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: Error) => setState({ isBusy: false, error }),
    );
  }
  return { run, ...state };
}

const unsaved = new Map<string, unknown>();

addEventListener('beforeunload', (event) => {
  if (unsaved.size > 0) event.preventDefault();
});

export const forgetUnsaved = (): void => unsaved.clear();

/** Work in progress. It outlives a visit to another page, and the browser asks before the tab is closed on it. */
export function useUnsaved<T>(key: string): [T | undefined, (value: T | undefined) => void] {
  const [, redraw] = useState({});
  function set(value: T | undefined) {
    if (value === undefined) unsaved.delete(key);
    else unsaved.set(key, value);
    redraw({});
  }
  return [unsaved.get(key) as T | undefined, set];
}
