import { VERSION } from '../../io/version.ts';
import type { Gateway } from '../../model/gateway.ts';
import { CONTENT_TYPE, expose, type Metric, type Sample } from './exposition.ts';
import { BOUNDS_MS, createTally, type SourceTally } from './tally.ts';

const metricOf =
  (type: Metric['type']) =>
  (name: string, help: string, samples: readonly Sample[]): Metric => ({ name, type, help, samples });
const counter = metricOf('counter');
const gauge = metricOf('gauge');
const histogram = metricOf('histogram');

const outcomes = ({ labels, tools }: SourceTally): Sample[] =>
  [...tools].flatMap(([tool, counts]) =>
    Object.entries(counts)
      .filter(([, value]) => value > 0)
      .map(([outcome, value]) => ({ labels: { ...labels, tool, outcome }, value })),
  );

const statuses = (tally: SourceTally): Sample[] =>
  [...tally.statuses].map(([digit, value]) => ({ labels: { ...tally.labels, status: `${digit}xx` }, value }));

function durations({ labels, buckets, totalMs }: SourceTally): Sample[] {
  let count = 0;
  const cumulative = BOUNDS_MS.map((bound, index) => ({
    suffix: '_bucket',
    labels: { ...labels, le: bound === Infinity ? '+Inf' : String(bound / 1000) },
    value: (count += buckets[index] ?? 0),
  }));
  return [
    ...cumulative,
    { suffix: '_sum', labels, value: totalMs / 1000 },
    { suffix: '_count', labels, value: count },
  ];
}

function callMetrics(sources: readonly SourceTally[]): Metric[] {
  const totals = (field: 'requestBytes' | 'replyBytes'): Sample[] =>
    sources.map((tally) => ({ labels: tally.labels, value: tally[field] }));
  return [
    counter('pegboard_calls_total', 'Tool calls, by outcome.', sources.flatMap(outcomes)),
    histogram('pegboard_call_duration_seconds', 'How long tool calls took.', sources.flatMap(durations)),
    counter(
      'pegboard_upstream_replies_total',
      'HTTP replies, by class of status.',
      sources.flatMap(statuses),
    ),
    counter('pegboard_request_bytes_total', 'Bytes of tool calls from clients.', totals('requestBytes')),
    counter('pegboard_reply_bytes_total', 'Bytes of replies from upstreams.', totals('replyBytes')),
  ];
}

function stateMetrics(gateway: Gateway): Metric[] {
  const snapshots = [...gateway.proxies.keys()].flatMap((id) => gateway.snapshotOf(id) ?? []);
  const tools = snapshots.map(({ config, entries }) => ({
    labels: { proxy: config.id },
    value: entries.filter(({ exposed }) => exposed).length,
  }));
  const health = snapshots.flatMap((snapshot) =>
    [...snapshot.health].map(([source, { state }]) => ({
      labels: { proxy: snapshot.config.id, source },
      value: Number(state === 'up'),
    })),
  );
  const diagnostics = ['error', 'warning'].map((severity) => ({
    labels: { severity },
    value: gateway.report.diagnostics.filter((diagnostic) => diagnostic.severity === severity).length,
  }));
  return [
    gauge('pegboard_tools', 'Tools that a proxy exposes.', tools),
    gauge('pegboard_source_up', 'Whether a source is up.', health),
    gauge('pegboard_diagnostics', 'Faults that the last load found.', diagnostics),
    gauge('pegboard_build_info', 'The running version.', [{ labels: { version: VERSION }, value: 1 }]),
  ];
}

/** Under the names that Prometheus's own clients use, so that existing dashboards work. */
function processMetrics(): Metric[] {
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  const started = Math.round(performance.timeOrigin / 1000);
  return [
    counter('process_cpu_seconds_total', 'User and system CPU time.', [{ value: (user + system) / 1e6 }]),
    gauge('process_resident_memory_bytes', 'Resident memory.', [{ value: rss }]),
    gauge('process_start_time_seconds', 'When the process started, since 1970.', [{ value: started }]),
    gauge('nodejs_heap_size_used_bytes', 'JavaScript heap in use.', [{ value: heapUsed }]),
  ];
}

/** Counts calls from now on, so make it before the gateway serves. */
export function createMetrics(gateway: Gateway): { contentType: string; text(): string } {
  const { sources, count } = createTally();
  gateway.onCall(count);
  return {
    contentType: CONTENT_TYPE,
    text: () => [...callMetrics(sources), ...stateMetrics(gateway), ...processMetrics()].map(expose).join(''),
  };
}
