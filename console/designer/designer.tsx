import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Finding, Preview, PreviewRequest, Row } from '../../src/admin/shapes.ts';
import { Empty, Loaded, Remarks } from '../parts/states.tsx';
import { Origin, ToolList } from '../parts/tool-list.tsx';
import { useAddressed } from '../session.ts';
import { drop, edit, isTicked, keyOf, overrideOf, tick, type Draft, type Target } from './draft.ts';
import { Editor, Shapes } from './editor.tsx';
import { applyFixes, isFixable, OtherFaults } from './faults.tsx';
import { useDetails } from './preview.tsx';

interface Props {
  request: PreviewRequest;
  preview: Preview;
  /** Whether the preview is of an older draft. */
  isPending: boolean;
  draft: Draft;
  onChange: (draft: Draft) => void;
  /** A Tyk remote proxy passes names and descriptions on as they are. */
  ticksOnly: boolean;
}

/** The list of tools with their ticks, and the editor of the current one. */
export function Designer({
  request,
  preview: { rows, diagnostics },
  isPending,
  draft,
  onChange,
  ticksOnly,
}: Props) {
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

  // A fault may lie far down the pane. The page itself stays where it is.
  useLayoutEffect(() => {
    const box = pane.current!;
    const fault = box.querySelector('.field .error')?.getBoundingClientRect();
    box.scrollTop += Math.max(0, (fault?.bottom ?? 0) + 16 - box.getBoundingClientRect().bottom);
  }, [detail && key, faulty.has(key ?? '')]);

  // The button that was pressed is about to go, and the focus must not go with it.
  function change(next: Draft) {
    onChange(next);
    pane.current?.focus({ preventScroll: true });
  }
  function show(target: Target) {
    setKey(keyOf(target));
    pane.current?.focus();
  }

  function fixButton(finding: Finding) {
    if (!isFixable(finding)) return null;
    const { name, parameters } = finding.fix!.primitive;
    const proposed = name ?? (parameters?.length === 1 ? parameters[0]!.name : undefined);
    return (
      <button onClick={() => change(applyFixes(draft, [finding]))}>
        {proposed ? `Rename to ${proposed}` : 'Apply the fix'}
      </button>
    );
  }

  function badge(row: Row) {
    if (faulty.has(keyOf(row))) return <span class="badge error">error</span>;
    if (!isPending && !row.exposed && isTicked(draft, row))
      return <span class="badge warning">filtered out</span>;
    return row.reason && <span class="badge">{row.reason}</span>;
  }

  return (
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
        <OtherFaults
          errors={diagnostics.filter((each) => each.severity === 'error' && !isHere(each))}
          hasRow={(target) => byKey.has(keyOf(target))}
          onShow={show}
          onDrop={(target) => change(drop(draft, target))}
          onFix={(findings) => change(applyFixes(draft, findings))}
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
            <Remarks list={diagnostics.filter(({ severity, about }) => severity !== 'error' && !about)} />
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
  );
}
