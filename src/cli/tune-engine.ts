import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { MiB } from '../model/limits.ts';

/** Once a flag has changed, Node compiles its own modules without their code cache. So the start goes first. */
const DELAY_MS = 1000;

/** The heap does not shrink under load, so load that comes sooner than that must not go first. */
const REQUESTS = 'http.server.request.start';

/** Up to this size the young generation may always grow. Left to itself it reaches 64 MiB. */
const YOUNG_BYTES = 6 * MiB;

/** Collecting for more than this share of the time costs more than a small heap is worth, as with long replies or many clients. */
const BUSY = { share: 0.08, overMs: 2000 };

/** V8 tidies an idle heap after seconds, and drops optimised code with it. Agents call in bursts, with longer pauses than that. */
const IDLE_MS = 600_000;

/** Keeps the heap small, until that proves costly. */
async function tune(): Promise<void> {
  const { getHeapSpaceStatistics, setFlagsFromString } = await import('node:v8');
  setFlagsFromString(`--memory-reducer-delay-ms=${IDLE_MS} --gc-memory-reducer-start-delay-ms=${IDLE_MS}`);

  let flags = '';
  function adjust(isBusy: boolean): void {
    const young = getHeapSpaceStatistics().find((space) => space.space_name === 'new_space');
    const mayGrow = isBusy || (young?.space_size ?? 0) < YOUNG_BYTES;
    // The largest sizes can be set only as Node starts, but the steps at any time. 0 is V8's own choice, up to fourfold.
    const next = `--semi-space-growth-factor=${mayGrow ? 2 : 1} --heap-growing-percent=${isBusy ? 0 : 50}`;
    if (next !== flags) setFlagsFromString((flags = next));
  }

  let [since, spent] = [performance.now(), 0];
  adjust(false);
  new PerformanceObserver((list, observer) => {
    if (performance.now() - since > BUSY.overMs) [since, spent] = [performance.now(), 0];
    for (const { duration } of list.getEntries()) spent += duration;
    const isBusy = spent > BUSY.share * BUSY.overMs;
    adjust(isBusy);
    if (isBusy) observer.disconnect();
  }).observe({ type: 'gc' });
}

/** Suits V8 to a process that serves for long. It is for the command alone: a library's host decides for itself. */
export function tuneEngine(): void {
  function begin(): void {
    clearTimeout(timer);
    unsubscribe(REQUESTS, begin);
    void tune();
  }
  const timer = setTimeout(begin, DELAY_MS).unref();
  subscribe(REQUESTS, begin);
}
