import { useMemo, useState } from 'preact/hooks';
import type { Catalog, PreviewRequest, ProxyStatus } from '../../src/admin/shapes.ts';
import type { JsonObject } from '../../src/model/json.ts';
import { api, ApiError, exchange, path } from '../api.ts';
import { isRemote, overridesIn, withOverrides } from '../designer/definition.ts';
import { Designer } from '../designer/designer.tsx';
import { draftOf, primitivesOf, rebase, type Draft } from '../designer/draft.ts';
import { usePreview, Verdict } from '../designer/preview.tsx';
import { useAction, useLoad, useUnsaved } from '../hooks.ts';
import { Code } from '../parts/code.tsx';
import { Failure, Loaded } from '../parts/states.tsx';

/** The version that edits start from. A read-only proxy has no definition. */
interface Saved {
  definition?: JsonObject;
  etag?: string;
  sources: string[];
  draft: Draft;
}

export const editsKey = ({ id }: ProxyStatus): string => `tools of ${id}`;

async function read({ id, editable }: ProxyStatus, signal?: AbortSignal): Promise<Saved> {
  const stored = editable ? await exchange<JsonObject>(path`tyk/mcps/${id}`, { signal }) : undefined;
  const sources = stored
    ? overridesIn(id, stored.data)
    : (await api<Catalog>(path`admin/catalogs/${id}`, { signal })).sources;
  return {
    definition: stored?.data,
    etag: stored?.etag,
    sources: sources.map((each) => each.id),
    draft: draftOf(sources),
  };
}

function requestOf(id: string, { definition, sources }: Saved, draft: Draft): PreviewRequest {
  if (definition) return { id, proxy: withOverrides(definition, primitivesOf(draft, id)) };
  return {
    id,
    overrides: sources.map((source) => ({ id: source, primitives: primitivesOf(draft, source) })),
  };
}

function Workbench({
  proxy,
  latest,
  onSaved,
}: {
  proxy: ProxyStatus;
  latest: Saved;
  onSaved: () => Promise<void>;
}) {
  const [edits, setEdits] = useUnsaved<{ base: Saved; draft: Draft }>(editsKey(proxy));
  const { base, draft } = edits ?? { base: latest, draft: latest.draft };
  const request = useMemo(() => requestOf(proxy.id, base, draft), [base, draft]);
  const preview = usePreview(request, draft);
  const [isSaved, setSaved] = useState(false);
  const { run, isBusy, error } = useAction();
  const isOvertaken = error instanceof ApiError && error.status === 412;
  const canSave = edits && preview.data?.ok && !preview.isPending && !preview.error && !isBusy;

  async function save() {
    await api(path`tyk/mcps/${proxy.id}`, { method: 'PUT', body: request.proxy, ifMatch: base.etag });
    await onSaved();
    setEdits(undefined);
    setSaved(true);
  }
  async function discard() {
    setEdits(undefined);
    setSaved(false);
    await onSaved();
  }
  async function combine() {
    const theirs = await read(proxy);
    setEdits({ base: theirs, draft: rebase(base.draft, draft, theirs.draft) });
  }

  return (
    <>
      <Loaded load={preview} what="the tools">
        {(loaded) => (
          <Designer
            request={request}
            preview={loaded}
            isPending={preview.isPending || preview.error !== undefined}
            draft={draft}
            onChange={(next) => isBusy || setEdits({ base, draft: next })}
            ticksOnly={base.definition !== undefined && isRemote(base.definition)}
          />
        )}
      </Loaded>
      <div class="bar">
        {edits && preview.data?.yaml && preview.data.ok && (
          <Code title="To paste into pegboard.yaml" text={preview.data.yaml} />
        )}
        {isOvertaken ? (
          <Failure
            error={
              new Error('Someone else has saved this proxy since you opened it. Nothing of yours was saved.')
            }
          >
            <button onClick={() => run(combine)}>Redo my edits on their version</button>
          </Failure>
        ) : (
          <Failure error={error} />
        )}
        <div class="actions">
          <span class="grow">
            {preview.data && <Verdict preview={preview} draft={draft} />}
            {!proxy.editable && <small>This proxy is read-only here. An edit gives the YAML to paste.</small>}
          </span>
          <span role="status" class="muted">
            {edits ? 'Not saved' : isSaved && 'Saved'}
          </span>
          <button aria-disabled={!edits} onClick={() => edits && run(discard)}>
            Discard
          </button>
          {proxy.editable && (
            <button class="primary" aria-disabled={!canSave} onClick={() => canSave && run(save)}>
              Save
            </button>
          )}
        </div>
      </div>
    </>
  );
}

export function Tools({ proxy, refresh }: { proxy: ProxyStatus; refresh: () => Promise<void> }) {
  const saved = useLoad((signal) => read(proxy, signal), [proxy.id]);
  async function onSaved() {
    saved.replace(await read(proxy));
    await refresh();
  }
  return (
    <Loaded load={saved} what="the tools">
      {(latest) => <Workbench proxy={proxy} latest={latest} onSaved={onSaved} />}
    </Loaded>
  );
}
