import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Row } from '../../src/admin/shapes.ts';
import { formatNumber } from '../format.ts';
import { Field } from './field.tsx';
import { Empty } from './states.tsx';
import { VirtualList } from './virtual-list.tsx';

interface Props {
  rows: readonly Row[];
  current: Row | undefined;
  onMove: (row: Row) => void;
  onOpen: () => void;
  ticks?: { has(row: Row): boolean; set(rows: readonly Row[], isTicked: boolean): void };
  badge?: (row: Row) => ComponentChildren;
}

export function Origin({ row }: { row: Row }) {
  return (
    <span class="origin">
      <span class="method" data-method={row.method}>
        {row.method ?? 'TOOL'}
      </span>{' '}
      {row.path ?? `${row.selector.tool ?? row.name} of ${row.source}`}
    </span>
  );
}

function optionsOf(all: string, values: (string | undefined)[]): [string, string][] {
  const distinct = [...new Set(values)].filter((value) => value !== undefined).sort();
  return [['', all], ...distinct.map((value): [string, string] => [value, value])];
}

/** Operations or tools, with a search and filters by method and tag. */
export function ToolList({ rows, current, onMove, onOpen, ticks, badge }: Props) {
  const [search, setSearch] = useState('');
  const [method, setMethod] = useState('');
  const [tag, setTag] = useState('');
  const { texts, filters } = useMemo(
    () => ({
      texts: rows.map((row) =>
        [row.name, row.selector.operationId, row.path ?? row.source, row.summary].join(' ').toLowerCase(),
      ),
      filters: {
        methods: optionsOf(
          'All methods',
          rows.map((row) => row.method),
        ),
        tags: optionsOf(
          'All tags',
          rows.flatMap((row) => row.tags),
        ),
      },
    }),
    [rows],
  );
  // An API may have thousands of tags, which are not to be compared anew at every key.
  const selects = useMemo(
    () =>
      filters.methods.length > 1 && (
        <>
          <Field label="Method" hideLabel options={filters.methods} value={method} onChange={setMethod} />
          <Field label="Tag" hideLabel options={filters.tags} value={tag} onChange={setTag} />
        </>
      ),
    [filters, method, tag],
  );
  const shown = useMemo(() => {
    const words = search.toLowerCase().split(/\s+/);
    return rows.filter(
      (row, index) =>
        (!method || row.method === method) &&
        (!tag || row.tags.includes(tag)) &&
        words.every((word) => texts[index]!.includes(word)),
    );
  }, [rows, search, method, tag]);

  return (
    <section class="panel picker" aria-label="Tools to choose from">
      <div class="filters">
        <Field
          label="Search"
          hideLabel
          type="search"
          placeholder="Search by name, path or summary"
          value={search}
          onChange={setSearch}
        />
        {selects}
      </div>
      {shown.length === 0 ? (
        <Empty title={rows.length === 0 ? 'There are no tools.' : 'Nothing matches.'} />
      ) : (
        <VirtualList
          label="Tools"
          items={shown}
          current={current ? shown.indexOf(current) : -1}
          onMove={onMove}
          onOpen={onOpen}
          ticks={
            ticks && { has: (row) => ticks.has(row), toggle: (row) => ticks.set([row], !ticks.has(row)) }
          }
        >
          {(row) => (
            <>
              <span class="two-lines" title={[row.name, row.path, row.summary].filter(Boolean).join('\n')}>
                <span class="name">
                  <bdi>{row.name}</bdi>
                </span>{' '}
                <Origin row={row} />
              </span>
              {badge?.(row)}
            </>
          )}
        </VirtualList>
      )}
      <div class="tally">
        <span role="status">
          {formatNumber(shown.length)} of {formatNumber(rows.length)} shown
        </span>
        {ticks && (
          <>
            <button class="quiet" onClick={() => ticks.set(shown, true)}>
              Tick these
            </button>
            <button class="quiet" onClick={() => ticks.set(shown, false)}>
              Untick these
            </button>
          </>
        )}
      </div>
    </section>
  );
}
