import { expect, test } from 'vitest';
import { expose } from '../../src/gateway/telemetry/exposition.ts';
import { BOUNDS_MS, createTally } from '../../src/gateway/telemetry/tally.ts';
import { recordOf } from './support.ts';

test('a duration counts in the first bucket that holds it', () => {
  const { sources, count } = createTally();
  for (const durationMs of [0, 1, 1.01, 1e9]) count(recordOf({ durationMs }));
  const filled = BOUNDS_MS.map((bound, index) => [bound, sources[0].buckets[index]]).filter(
    ([, calls]) => calls,
  );
  expect(filled).toEqual([
    [1, 2],
    [2.5, 1],
    [Infinity, 1],
  ]);
});

test.each(['tool', 'source', 'proxy'])(
  'labels stay bounded, and no call is lost, as each %s differs',
  (label) => {
    const { sources, count } = createTally();
    for (let index = 0; index < 10_000; index++) count(recordOf({ [label]: `name${index}` }));
    const series = sources.flatMap(({ tools }) => [...tools.values()]);
    expect(sources.length).toBeLessThanOrEqual(1001);
    expect(series.length).toBeLessThanOrEqual(2001);
    expect(series.reduce((sum, { ok }) => sum + ok, 0)).toBe(10_000);
  },
);

test("a label's value cannot leave its quotes", () => {
  const samples = [{ labels: { proxy: 'a"} 1\nb\\' }, value: 2 }];
  expect(expose({ name: 'm', type: 'gauge', help: 'Help.', samples })).toBe(
    '# HELP m Help.\n# TYPE m gauge\nm{proxy="a\\"} 1\\nb\\\\"} 2\n',
  );
});
