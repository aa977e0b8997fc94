import type { CallRecord } from '../../model/proxy.ts';

/** The upper bounds of the histogram's buckets. */
export const BOUNDS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, Infinity];

/** Past these many labels, calls count under OTHER, which is not a legal name. */
const MAX_SOURCES = 1000;
const MAX_TOOLS = 2000;
const OTHER = '(other)';

type Outcomes = Record<CallRecord['outcome'], number>;

/** The calls to one source of one proxy. */
export interface SourceTally {
  readonly labels: { proxy: string; source: string };
  readonly tools: Map<string, Outcomes>;
  /** By the first digit of the upstream's status. */
  readonly statuses: Map<number, number>;
  /** Not cumulative. */
  readonly buckets: number[];
  totalMs: number;
  requestBytes: number;
  replyBytes: number;
}

/** Counts calls in plain numbers. A metrics library would hash the labels on every call. */
export function createTally(): { sources: readonly SourceTally[]; count: (record: CallRecord) => void } {
  const byProxy = new Map<string, Map<string, SourceTally>>();
  const sources: SourceTally[] = [];
  let tools = 0;

  function tallyOf(proxy: string, source: string): SourceTally {
    const known = byProxy.get(proxy)?.get(source);
    if (known) return known;
    if (sources.length >= MAX_SOURCES && (proxy !== OTHER || source !== OTHER)) return tallyOf(OTHER, OTHER);
    const tally: SourceTally = {
      labels: { proxy, source },
      tools: new Map(),
      statuses: new Map(),
      buckets: BOUNDS_MS.map(() => 0),
      totalMs: 0,
      requestBytes: 0,
      replyBytes: 0,
    };
    byProxy.getOrInsert(proxy, new Map()).set(source, tally);
    sources.push(tally);
    return tally;
  }

  function outcomesOf(tally: SourceTally, tool: string): Outcomes {
    const known = tally.tools.get(tool);
    if (known) return known;
    if (tools >= MAX_TOOLS && tool !== OTHER) return outcomesOf(tally, OTHER);
    const outcomes = { ok: 0, error: 0, unknown: 0, refused: 0, cancelled: 0 };
    tally.tools.set(tool, outcomes);
    tools++;
    return outcomes;
  }

  function count(record: CallRecord): void {
    const tally = tallyOf(record.proxy, record.source ?? '');
    outcomesOf(tally, record.tool ?? '')[record.outcome]++;
    const bucket = BOUNDS_MS.findIndex((bound) => record.durationMs <= bound);
    tally.buckets[bucket] = (tally.buckets[bucket] ?? 0) + 1;
    tally.totalMs += record.durationMs;
    tally.requestBytes += record.requestBytes ?? 0;
    tally.replyBytes += record.replyBytes ?? 0;
    if (record.upstreamStatus === undefined) return;
    const digit = Math.floor(record.upstreamStatus / 100);
    tally.statuses.set(digit, (tally.statuses.get(digit) ?? 0) + 1);
  }

  return { sources, count };
}
