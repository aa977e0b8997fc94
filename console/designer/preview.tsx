import { useMemo, useRef } from 'preact/hooks';
import type { Preview, PreviewRequest, Row, ToolDetail } from '../../src/admin/shapes.ts';
import { api } from '../api.ts';
import { plural } from '../format.ts';
import { useLoad, type Load } from '../hooks.ts';
import { hasEmptyAllowList, isTicked, keyOf, type Draft, type Target } from './draft.ts';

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
