import { useMemo, useRef } from 'preact/hooks';
import type { Finding, Preview, PreviewRequest, Row, ToolDetail } from '../../src/admin/shapes.ts';
import { api } from '../api.ts';
import { plural } from '../format.ts';
import { useLoad, type Load } from '../hooks.ts';
import { Diagnostics, Empty, Loaded } from '../parts/states.tsx';
import { Origin, ToolList } from '../parts/tool-list.tsx';
import { useAddressed } from '../session.ts';
import {
  drop,
  edit,
  hasEmptyAllowList,
  isTicked,
  keyOf,
  overrideOf,
  tick,
  type Draft,
  type Target,
} from './draft.ts';
import { Editor, Shapes } from './editor.tsx';

const TYPING_PAUSE = 150;

/** Dry-runs every edit. */
export function usePreview(request: PreviewRequest, draft: Draft): Load<Preview> {
  const rows = useRef<Row[]>([]);
  return useLoad(
    async (signal) => {
      const answer = await api<Preview>('admin/preview', { method: 'POST', body: request, signal });
      // A draft that cannot be read has no rows, but the list is needed to mend it.
      if (answer.rows.length > 0) rows.current = answer.rows;
      const preview = { ...answer, rows: rows.current };
      if (!hasEmptyAllowList(draft)) return preview;
      // Without a tick the gateway judges all operations, and their faults are not this draft's.
      return { ...preview, ok: false, diagnostics: preview.diagnostics.filter(({ about }) => !about) };
    },
    [request],
    { delay: TYPING_PAUSE },
  );
}

export const useDetails = (request: PreviewRequest, targets: readonly Target[]): Load<ToolDetail[]> =>
  useLoad(
    async (signal) => {
      const tools = targets.map(({ source, selector }) => ({ source, selector }));
      return tools.length === 0
        ? []
        : api<ToolDetail[]>('admin/preview/tools', { method: 'POST', body: { ...request, tools }, signal });
    },
    [request, targets.map(keyOf).join()],
    { delay: TYPING_PAUSE },
  );

/** One line on whether the draft can be saved. */
export function Verdict({
  preview: { data, error, isPending },
  draft,
}: {
  preview: Load<Preview>;
  draft: Draft;
}) {
  const ticked = useMemo(() => data?.rows.filter((row) => isTicked(draft, row)).length ?? 0, [data, draft]);
  const errors = data?.diagnostics.filter(({ severity }) => severity === 'error').length ?? 0;
  let verdict = errors > 0 ? `${plural(errors, 'error')} to mend` : 'no errors';
  if (error) verdict = 'not checked';
  if (isPending) verdict = 'checking…';
  return (
    <span role="status" class={errors > 0 && !isPending ? 'wrong' : undefined}>
      {hasEmptyAllowList(draft) ? 'Tick at least one tool.' : `${plural(ticked, 'tool')} ticked, ${verdict}`}
    </span>
  );
}

interface Props {
  request: PreviewRequest;
  preview: Preview;
  draft: Draft;
  onChange: (draft: Draft) => void;
  /** A Tyk remote proxy passes names and descriptions on as they are. */
  ticksOnly: boolean;
}

/** The list of tools with their ticks, and the editor of the current one. */
export function Designer({ request, preview: { rows, diagnostics }, draft, onChange, ticksOnly }: Props) {
  const [key, setKey] = useAddressed('tool');
  const pane = useRef<HTMLElement>(null);
  const byKey = useMemo(() => new Map(rows.map((row) => [keyOf(row), row])), [rows]);
  const current = byKey.get(key ?? '');
  const details = useDetails(request, current ? [current] : []);
  const detail = details.data?.find((each) => keyOf(each) === key);

  const faulty = useMemo(
    () =>
      new Set(
        diagnostics.flatMap(({ about, severity }) => (about && severity === 'error' ? [keyOf(about)] : [])),
      ),
    [diagnostics],
  );
  const isHere = ({ about }: Finding) => about !== undefined && current !== undefined && keyOf(about) === key;

  function fixButton({ fix, about }: Finding) {
    if (!fix || !about) return null;
    const { primitive } = fix;
    const name = primitive.name ?? primitive.parameters?.[0]?.name;
    function apply() {
      onChange(edit(draft, [{ source: about!.source, selector: primitive.source }], () => primitive));
      // The button is about to go, and the focus must not go with it.
      pane.current?.focus({ preventScroll: true });
    }
    return <button onClick={apply}>{name ? `Rename to ${name}` : 'Apply the fix'}</button>;
  }

  function actions(finding: Finding) {
    const { about } = finding;
    if (!about) return null;
    if (!byKey.has(keyOf(about)))
      return <button onClick={() => onChange(drop(draft, about))}>Remove the override</button>;
    function show() {
      setKey(keyOf(about!));
      pane.current?.focus();
    }
    return <button onClick={show}>Show</button>;
  }

  function badge(row: Row) {
    if (faulty.has(keyOf(row))) return <span class="badge error">error</span>;
    return row.reason && <span class="badge">renamed</span>;
  }

  return (
    <>
      <div class="split">
        <ToolList
          rows={rows}
          current={current}
          onMove={(row) => setKey(keyOf(row))}
          onOpen={() => pane.current?.focus()}
          ticks={{
            has: (row) => isTicked(draft, row),
            set: (some, allow) => onChange(tick(draft, some, allow)),
          }}
          badge={badge}
        />
        <section ref={pane} class="panel pane" tabIndex={-1} aria-label="The chosen tool">
          <Diagnostics
            list={diagnostics.filter((each) => !isHere(each) && each.severity === 'error')}
            action={actions}
          />
          {current ? (
            <>
              <header>
                <h2>{current.name}</h2>
                <Origin row={current} />
              </header>
              <Loaded load={{ ...details, data: detail }} what="the tool">
                {(loaded) =>
                  ticksOnly ? (
                    <>
                      <p class="prose">{loaded.tool.description}</p>
                      <p class="muted">
                        A remote proxy passes its server's names and descriptions on as they are.
                      </p>
                    </>
                  ) : (
                    <>
                      <Editor
                        key={key}
                        detail={loaded}
                        override={overrideOf(draft, current)}
                        findings={diagnostics.filter(isHere)}
                        fixButton={fixButton}
                        onEdit={(patch) => onChange(edit(draft, [current], () => patch))}
                      />
                      <Shapes compact={overrideOf(draft, current)} expanded={loaded.expanded} />
                    </>
                  )
                }
              </Loaded>
            </>
          ) : (
            <>
              <Diagnostics
                list={diagnostics.filter(({ severity }) => severity !== 'error')}
                action={actions}
              />
              <Empty title="Tick the tools to expose, and choose one to edit it.">
                <p>
                  In the list, <kbd>↑</kbd> <kbd>↓</kbd> move, <kbd>Space</kbd> ticks and <kbd>Enter</kbd>{' '}
                  edits.
                </p>
              </Empty>
            </>
          )}
        </section>
      </div>
    </>
  );
}
