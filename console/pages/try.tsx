import { useMemo, useRef, useState } from 'preact/hooks';
import type { Catalog, ProxyStatus, ToolDetail, Trial } from '../../src/admin/shapes.ts';
import type { ToolResult } from '../../src/model/tool.ts';
import { api, path } from '../api.ts';
import { formatDuration, formatJson, indented } from '../format.ts';
import { useAction, useLoad } from '../hooks.ts';
import { Code } from '../parts/code.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Field, submitting } from '../parts/field.tsx';
import { Empty, Failure, Loaded } from '../parts/states.tsx';
import { Origin, ToolList } from '../parts/tool-list.tsx';
import { useAddressed } from '../session.ts';
import { argumentsText, inputsOf, problemOf } from './try-inputs.ts';

function textOf(result: ToolResult): string {
  const blocks = result.content?.map(({ text, ...block }) =>
    text === undefined ? formatJson(block) : indented(text),
  );
  return blocks?.length ? blocks.join('\n\n') : formatJson(result);
}

const reveal = (element: HTMLElement | null): void => {
  element?.scrollIntoView({ block: 'nearest' });
};

function Form({ proxy, detail: { name, tool } }: { proxy: string; detail: ToolDetail }) {
  const inputs = useMemo(() => inputsOf(tool.inputSchema), [tool]);
  const [values, setValues] = useState<ReadonlyMap<string, string>>(new Map());
  const [outcome, setOutcome] = useState<{ result: ToolResult; ms: number }>();
  const [isAsking, setAsking] = useState(false);
  const { run, isBusy, error } = useAction();
  const target = path`admin/catalogs/${proxy}/tools/${name}/call`;
  const body = `{"arguments": ${argumentsText(inputs, values)}}`;
  const dry = useLoad(
    (signal) => api<Trial>(`${target}?dryRun=true`, { method: 'POST', body, signal }),
    [body],
    { delay: 150 },
  );
  const request = dry.data?.request;
  // MCP takes a tool for destructive unless its hints say otherwise.
  const isDestructive = tool.annotations?.destructiveHint ?? !tool.annotations?.readOnlyHint;

  async function call() {
    setOutcome(undefined);
    const start = performance.now();
    const { result } = await api<Trial>(target, { method: 'POST', body });
    setOutcome({ result: result!, ms: Math.round(performance.now() - start) });
  }
  function submit() {
    if (inputs.some((input) => problemOf(input, values.get(input.name) ?? ''))) return;
    if (isDestructive) setAsking(true);
    else run(call);
  }
  function answer(yes: boolean) {
    setAsking(false);
    if (yes) run(call);
  }

  return (
    <form class="stack" onSubmit={submitting(submit)}>
      {tool.description && <p class="prose">{tool.description}</p>}
      <div class="inputs">
        {inputs.map((input) => (
          <Field
            label={input.name}
            mono
            required={input.required}
            rows={input.kind === 'json' ? 3 : undefined}
            options={input.choices && [['', ''], ...input.choices]}
            placeholder={input.example}
            help={`${input.required ? 'Required' : 'Optional'} ${input.type}${input.kind === 'json' ? ', as JSON' : ''}. ${input.description ?? ''}`}
            problem={problemOf(input, values.get(input.name) ?? '')}
            value={values.get(input.name) ?? ''}
            onChange={(value) => setValues((last) => new Map(last).set(input.name, value))}
          />
        ))}
      </div>
      <div class="actions">
        <span class="grow muted" role="status">
          {isBusy
            ? 'Calling…'
            : outcome && `${outcome.result.isError ? 'Failed' : 'Answered'} in ${formatDuration(outcome.ms)}`}
        </span>
        <button class="primary" aria-disabled={isBusy}>
          Call the tool
        </button>
      </div>
      <Failure error={error ?? dry.error} />
      {request &&
        (request.isError ? (
          <p class="notice">No request yet. {textOf(request)}</p>
        ) : (
          <Code wrap title="HTTP request" text={textOf(request)} />
        ))}
      {outcome && (
        <div ref={reveal}>
          <Code
            wrap
            title={outcome.result.isError ? 'Error result' : 'Result'}
            text={textOf(outcome.result)}
          />
        </div>
      )}
      {isAsking && (
        <Confirm title={`Call ${name}?`} action="Call it" onAnswer={answer}>
          This tool may change or delete data, and the call is real.
        </Confirm>
      )}
    </form>
  );
}

function Tool({ proxy, name }: { proxy: string; name: string }) {
  const detail = useLoad(
    (signal) => api<ToolDetail>(path`admin/catalogs/${proxy}/tools/${name}`, { signal }),
    [],
  );
  return (
    <Loaded load={detail} what="the tool">
      {(loaded) => <Form proxy={proxy} detail={loaded} />}
    </Loaded>
  );
}

export function Try({ proxy }: { proxy: ProxyStatus }) {
  const [name, setName] = useAddressed('tool');
  const pane = useRef<HTMLElement>(null);
  const tools = useLoad(
    async (signal) => (await api<Catalog>(path`admin/catalogs/${proxy.id}?exposed=true`, { signal })).rows,
    [proxy.id, proxy.tools],
  );
  const current = tools.data?.find((row) => row.name === name);
  return (
    <Loaded load={tools} what="the tools">
      {(rows) => (
        <div class="split">
          <ToolList
            rows={rows}
            current={current}
            onMove={(row) => setName(row.name)}
            onOpen={() => pane.current?.focus()}
          />
          <section ref={pane} class="panel pane" tabIndex={-1} aria-label="The chosen tool">
            {current ? (
              <>
                <header>
                  <h2>{current.name}</h2>
                  <Origin row={current} />
                </header>
                <Tool key={current.name} proxy={proxy.id} name={current.name} />
              </>
            ) : (
              <Empty title="Choose a tool to try.">
                <p>You see the request before it is sent.</p>
              </Empty>
            )}
          </section>
        </div>
      )}
    </Loaded>
  );
}
