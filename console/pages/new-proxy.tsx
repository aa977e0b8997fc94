import { useMemo } from 'preact/hooks';
import type { Preview, PreviewRequest, Status } from '../../src/admin/shapes.ts';
import { api, ApiError, path } from '../api.ts';
import { newDefinition, withOverrides } from '../designer/definition.ts';
import { Designer } from '../designer/designer.tsx';
import { draftOf, isTicked, primitivesOf, type Draft } from '../designer/draft.ts';
import { Shapes } from '../designer/editor.tsx';
import { useDetails, usePreview, Verdict } from '../designer/preview.tsx';
import { plural } from '../format.ts';
import { useAction, useUnsaved } from '../hooks.ts';
import { submitting } from '../parts/field.tsx';
import { Heading } from '../parts/heading.tsx';
import { Diagnostics, Empty, Failure, Loaded } from '../parts/states.tsx';
import { proxyLink } from '../session.ts';
import { NO_ANSWERS, SourceFields, type Answers } from './new-proxy-source.tsx';

const STEPS = ['Source', 'Tools', 'Preview'];
const MAX_EXPANDED = 20;
const CREDENTIAL_HINT =
  'If the API needs it, give its header in the first step, under "Send a credential upstream".';

interface Progress {
  step: number;
  answers: Answers;
  draft: Draft;
}

const START: Progress = { step: 0, answers: NO_ANSWERS, draft: { overrides: new Map(), closed: [] } };

function requestOf(answers: Answers, draft: Draft): PreviewRequest {
  const { id, kind, needsKey, headerName: name, headerValue: value } = answers;
  const url = kind === 'remote' ? answers.url : undefined;
  const definition = newDefinition({ id, url, needsKey, header: value ? { name, value } : undefined });
  return {
    id,
    proxy: withOverrides(definition, primitivesOf(draft, id)),
    source: kind === 'api' ? answers.api : undefined,
    api:
      kind === 'document'
        ? { document: answers.document, upstreamURL: answers.baseUrl || undefined }
        : undefined,
  };
}

/** The API is saved first, and taken back if the proxy is then refused. */
async function save(
  { proxy, source, api: unsaved }: PreviewRequest,
  { api: summary }: Preview,
): Promise<void> {
  const apiId = unsaved ? summary!.api_id : source;
  if (unsaved)
    await api(path`tyk/apis/oas/import?apiID=${apiId!}&upstreamURL=${unsaved.upstreamURL ?? ''}`, {
      method: 'POST',
      body: unsaved.document,
    });
  try {
    await api(apiId ? path`tyk/mcps?source=${apiId}` : 'tyk/mcps', { method: 'POST', body: proxy });
  } catch (error) {
    if (unsaved) await api(path`tyk/apis/oas/${apiId!}`, { method: 'DELETE' }).catch(() => {});
    throw error;
  }
}

function Review({ request, preview, draft }: { request: PreviewRequest; preview: Preview; draft: Draft }) {
  const ticked = preview.rows.filter((row) => isTicked(draft, row));
  const details = useDetails(request, ticked.slice(0, MAX_EXPANDED));
  return (
    <div class="panel stack">
      <p>
        <code>/{request.id}/mcp</code> will serve {plural(ticked.length, 'tool')}
        {preview.api?.proxy.target_url && (
          <>
            , which call <code>{preview.api.proxy.target_url}</code>
          </>
        )}
        . Nothing is saved yet.
        {ticked.length > MAX_EXPANDED && ` The first ${MAX_EXPANDED} are expanded here.`}
      </p>
      <Diagnostics
        list={preview.diagnostics.map((each) =>
          each.code === 'missing-credential' ? { ...each, hint: CREDENTIAL_HINT } : each,
        )}
      />
      <Loaded load={details} what="the expanded shape">
        {(list) => (
          <Shapes
            compact={{ primitives: primitivesOf(draft, request.id) }}
            expanded={{ primitives: list.map((each) => each.expanded) }}
          />
        )}
      </Loaded>
    </div>
  );
}

interface StepProps {
  progress: Progress;
  onChange: (patch: Partial<Progress>) => void;
}

function LaterSteps({
  progress: { step, answers, draft },
  onChange,
  onSaved,
}: StepProps & { onSaved: () => Promise<void> }) {
  const request = useMemo(() => requestOf(answers, draft), [answers, draft]);
  const preview = usePreview(request, draft);
  const { run, isBusy, error } = useAction();
  const isReady = preview.data?.ok && !preview.isPending && !preview.error && !isBusy;
  function next() {
    if (step === 1) onChange({ step: 2 });
    else run(() => save(request, preview.data!).then(onSaved));
  }
  return (
    <>
      <Loaded load={preview} what="the operations">
        {(loaded) =>
          step === 1 ? (
            <Designer
              request={request}
              preview={loaded}
              isPending={preview.isPending || preview.error !== undefined}
              draft={draft}
              onChange={(changed) => onChange({ draft: changed })}
              ticksOnly={answers.kind === 'remote'}
            />
          ) : (
            <Review request={request} preview={loaded} draft={draft} />
          )
        }
      </Loaded>
      <div class="bar">
        <Failure error={error} />
        <div class="actions">
          <span class="grow">
            <Verdict preview={preview} draft={draft} />
          </span>
          <button onClick={() => onChange({ step: step - 1 })}>Back</button>
          <button class="primary" aria-disabled={!isReady} onClick={() => isReady && next()}>
            {step === 1 ? 'Preview' : 'Save'}
          </button>
        </div>
      </div>
    </>
  );
}

function FirstStep({ progress: { answers, draft }, onChange, status }: StepProps & { status: Status }) {
  const { run, isBusy, error } = useAction();
  const isTaken = status.proxies.some(({ id }) => id === answers.id);
  // A fault of the document or the address is best shown while they are in view.
  async function next() {
    const body = requestOf(answers, START.draft);
    const { rows, diagnostics } = await api<Preview>('admin/preview', { method: 'POST', body });
    const faults = diagnostics.filter(({ severity, about }) => severity === 'error' && !about);
    if (rows.length === 0 || faults.length > 0)
      throw new ApiError(400, diagnostics[0]?.message ?? 'This source has no tools.', faults);
    const renamed = {
      id: answers.id,
      primitives: [...draft.overrides.values()].map(({ primitive }) => primitive),
    };
    onChange({ step: 1, draft: { ...draftOf([renamed]), closed: [answers.id] } });
  }
  function answer(patch: Partial<Answers>) {
    const isOtherSource = ['kind', 'document', 'api', 'url'].some((key) => key in patch);
    onChange({ answers: { ...answers, ...patch }, draft: isOtherSource ? START.draft : draft });
  }
  return (
    <form class="panel stack narrow" onSubmit={submitting(() => isTaken || run(next))}>
      <SourceFields answers={answers} isTaken={isTaken} onChange={(patch) => isBusy || answer(patch)} />
      <Failure error={error} />
      <div class="actions">
        <button class="primary" aria-disabled={isBusy}>
          {isBusy ? 'Reading…' : 'Choose tools'}
        </button>
      </div>
    </form>
  );
}

export function NewProxy({ status, refresh }: { status: Status; refresh: () => Promise<void> }) {
  const [progress = START, setProgress] = useUnsaved<Progress>('new proxy');
  const onChange = (patch: Partial<Progress>) => setProgress({ ...progress, ...patch });
  async function onSaved() {
    await refresh();
    location.hash = proxyLink(progress.answers.id, 'try');
    setProgress(undefined);
  }
  return (
    <>
      <Heading title="New proxy" step={STEPS[progress.step]} lead="Nothing is saved before the last step.">
        <ol class="steps">
          {STEPS.map((name, index) => (
            <li aria-current={index === progress.step ? 'step' : undefined}>{name}</li>
          ))}
        </ol>
      </Heading>
      {!status.writable ? (
        <Empty title="This gateway has nowhere to save a proxy.">
          <p>
            Start it on a folder: <code>pegboard serve FOLDER</code>
          </p>
        </Empty>
      ) : progress.step === 0 ? (
        <FirstStep progress={progress} onChange={onChange} status={status} />
      ) : (
        <LaterSteps progress={progress} onChange={onChange} onSaved={onSaved} />
      )}
    </>
  );
}
