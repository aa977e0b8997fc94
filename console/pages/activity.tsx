import { useRef, useState } from 'preact/hooks';
import type { RecentCalls } from '../../src/admin/shapes.ts';
import type { CallRecord } from '../../src/model/proxy.ts';
import { api, path } from '../api.ts';
import { formatDuration, formatNumber, formatTime } from '../format.ts';
import { useLoad } from '../hooks.ts';
import { Field } from '../parts/field.tsx';
import { Heading } from '../parts/heading.tsx';
import { Plot } from '../parts/plot.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { useAddressed } from '../session.ts';

const BARS = 60;
/** The seconds that one bar may stand for. */
const BAR_SECONDS = [1, 5, 15, 60];
const MAX_ROWS = 50;

const toolOf = ({ proxy, tool }: CallRecord): string => `${proxy} / ${tool ?? '(unknown tool)'}`;
const countErrors = (calls: readonly CallRecord[]): number =>
  calls.filter(({ outcome }) => outcome !== 'ok' && outcome !== 'cancelled').length;

function percentile(calls: readonly CallRecord[], share: number): number {
  const sorted = calls.map(({ durationMs }) => durationMs).sort((a, b) => a - b);
  return sorted[Math.ceil(sorted.length * share) - 1] ?? 0;
}

/** Adds what is new to what is known. A gateway that has restarted counts from 0 again. */
async function extend(known: RecentCalls | undefined, signal: AbortSignal): Promise<RecentCalls> {
  const latest = await api<RecentCalls>(path`admin/calls?after=${known?.count ?? 0}`, {
    signal,
    seconds: 15,
  });
  if (known && known.since !== latest.since) return extend(undefined, signal);
  return { ...latest, calls: [...(known?.calls ?? []), ...latest.calls].slice(-latest.capacity) };
}

function Plots({ calls, oldest, now }: { calls: readonly CallRecord[]; oldest: number; now: number }) {
  const seconds = BAR_SECONDS.find((each) => (BARS - 1) * each * 1000 >= now - oldest) ?? 60;
  const barOf = (time: number) => Math.floor(time / 1000 / seconds);
  const bars = Array.from({ length: BARS }, (): CallRecord[] => []);
  for (const call of calls) bars[BARS - 1 - barOf(now) + barOf(call.time)]?.push(call);
  const all = bars.flat();
  const span = `${(BARS * seconds) / 60} min`;
  const perMinute = (count: number) => `${formatNumber((count * 60) / seconds)}/min`;
  return (
    <div class="plots">
      <Plot
        title="Calls"
        figure={formatNumber(all.length)}
        values={bars.map((bar) => bar.length)}
        format={perMinute}
        span={span}
      />
      <Plot
        title="Errors"
        tone="error"
        figure={formatNumber(countErrors(all))}
        values={bars.map(countErrors)}
        format={perMinute}
        span={span}
      />
      <Plot
        title="Latency, 95th percentile"
        figure={formatDuration(percentile(all, 0.95))}
        values={bars.map((bar) => percentile(bar, 0.95))}
        format={formatDuration}
        span={span}
      />
    </div>
  );
}

function Report({ recent: { calls: all, now, count }, tool }: { recent: RecentCalls; tool: string }) {
  const calls = tool ? all.filter((call) => toolOf(call) === tool) : all;
  if (calls.length === 0)
    return (
      <Empty title="No calls yet.">
        <p>They appear here as they happen, from clients and from a proxy's Try page.</p>
      </Empty>
    );
  const byTool = new Map(calls.map((call): [string, CallRecord[]] => [toolOf(call), []]));
  for (const call of calls) byTool.get(toolOf(call))!.push(call);
  const busiest = [...byTool].sort(([, a], [, b]) => b.length - a.length).slice(0, MAX_ROWS);
  return (
    <>
      {count > all.length && (
        <p class="notice">
          These are the latest {formatNumber(all.length)} of {formatNumber(count)} calls, from{' '}
          {formatTime(all[0]!.time)} on. /metrics counts them all.
        </p>
      )}
      <Plots calls={calls} oldest={all[0]!.time} now={now} />
      <Table
        title="By tool"
        columns={['Tool', '#Calls', '#Errors', '#Median', '#95th percentile']}
        rows={busiest.map(([name, some]) => [
          <code>{name}</code>,
          formatNumber(some.length),
          formatNumber(countErrors(some)),
          formatDuration(percentile(some, 0.5)),
          formatDuration(percentile(some, 0.95)),
        ])}
      />
      <Table
        title="Recent calls"
        columns={['Tool', 'Time', 'Caller', 'Outcome', '#Upstream status', '#Duration']}
        rows={calls
          .slice(-MAX_ROWS)
          .reverse()
          .map((call) => [
            <code>{toolOf(call)}</code>,
            formatTime(call.time),
            call.caller,
            <span class={`badge ${countErrors([call]) ? 'error' : 'ok'}`}>{call.outcome}</span>,
            call.upstreamStatus,
            formatDuration(call.durationMs),
          ])}
      />
    </>
  );
}

export function Activity() {
  const [tool = '', setTool] = useAddressed('tool');
  const [paused, setPaused] = useState<RecentCalls>();
  const known = useRef<RecentCalls | undefined>(undefined);
  const load = useLoad(async (signal) => (known.current = await extend(known.current, signal)), [], {
    every: 1000,
  });
  const tools = [...new Set([tool, ...(load.data?.calls.map(toolOf) ?? [])])].filter(Boolean).sort();
  return (
    <>
      <Heading
        title="Activity"
        lead="The latest calls on this node. Arguments and results are never recorded."
      >
        <div class="actions">
          <Field
            label="Tool"
            hideLabel
            options={[['', 'All tools'], ...tools.map((each) => [each, each] as const)]}
            value={tool}
            onChange={setTool}
          />
          <button onClick={() => setPaused(paused ? undefined : load.data)}>
            {paused ? 'Resume' : 'Pause'}
          </button>
        </div>
      </Heading>
      <Loaded load={load} what="the calls">
        {(recent) => <Report recent={paused ?? recent} tool={tool} />}
      </Loaded>
    </>
  );
}
