import type { ApiSummary } from '../../src/admin/shapes.ts';
import { MAX_MESSAGE_BYTES, MiB } from '../../src/model/limits.ts';
import { api } from '../api.ts';
import { formatNumber } from '../format.ts';
import { useAction, useLoad } from '../hooks.ts';
import { Choice, Field } from '../parts/field.tsx';
import { Empty, Failure, Loaded } from '../parts/states.tsx';

/** The answers of the wizard's first step. */
export interface Answers {
  id: string;
  kind: 'document' | 'api' | 'remote';
  document: string;
  /** The uploaded file's name. Its text is kept out of the text area, which megabytes would stall. */
  file?: string;
  baseUrl: string;
  api: string;
  url: string;
  needsKey: boolean;
  headerName: string;
  headerValue: string;
}

export const NO_ANSWERS: Answers = {
  id: '',
  kind: 'document',
  document: '',
  baseUrl: '',
  api: '',
  url: '',
  needsKey: false,
  headerName: 'Authorization',
  headerValue: '',
};

const KINDS = [
  ['document', 'OpenAPI document'],
  ['api', 'Saved API'],
  ['remote', 'Remote MCP server'],
] as const;

const MAX_TYPED_LENGTH = 500_000;

interface Props {
  answers: Answers;
  onChange: (patch: Partial<Answers>) => void;
}

function DocumentFields({ answers: { document, file, baseUrl }, onChange }: Props) {
  const { run, error } = useAction();
  async function upload(chosen: File | undefined) {
    if (!chosen) return;
    if (chosen.size > MAX_MESSAGE_BYTES)
      throw new Error(
        `The file is larger than ${MAX_MESSAGE_BYTES / MiB} MiB. Put it in the folder served instead.`,
      );
    onChange({ document: await chosen.text(), file: chosen.name });
  }
  return (
    <>
      {file ? (
        <div class="notice">
          <div>
            {file}, {formatNumber(document.length / 1000)} kB
          </div>
          <button type="button" onClick={() => onChange({ document: '', file: undefined })}>
            Remove
          </button>
        </div>
      ) : (
        <Field
          label="Document"
          rows={8}
          mono
          required
          placeholder="Paste OpenAPI 3 or Swagger 2.0, as JSON or YAML"
          value={document}
          onChange={(text) =>
            onChange({
              document: text,
              file: text.length > MAX_TYPED_LENGTH ? 'The pasted document' : undefined,
            })
          }
        />
      )}
      <label class="inline muted">
        Or upload a file
        <input
          type="file"
          accept=".json,.yaml,.yml"
          onChange={({ currentTarget }) => run(() => upload(currentTarget.files?.[0]))}
        />
      </label>
      <Failure error={error} />
      <Field
        label="Base URL"
        type="url"
        mono
        help="Where calls go. Leave it empty to use the document's own server."
        value={baseUrl}
        onChange={(value) => onChange({ baseUrl: value })}
      />
    </>
  );
}

function ApiFields({ answers, onChange }: Props) {
  const apis = useLoad((signal) => api<ApiSummary[]>('tyk/apis', { signal }), []);
  const label = ({ api_id, name, version }: ApiSummary) =>
    `${name}${version ? `, version ${version}` : ''} (${api_id})`;
  return (
    <Loaded load={apis} what="the APIs">
      {(list) =>
        list.length === 0 ? (
          <Empty title="No API is saved yet.">
            <p>Start from an OpenAPI document instead.</p>
          </Empty>
        ) : (
          <Field
            label="API and version"
            required
            options={[['', 'Choose one'], ...list.map((each) => [each.api_id, label(each)] as const)]}
            help="A proxy stays with the version that is chosen here."
            value={answers.api}
            onChange={(id) => onChange({ api: id })}
          />
        )
      }
    </Loaded>
  );
}

export function SourceFields({ answers, onChange, isTaken }: Props & { isTaken: boolean }) {
  const { id, kind } = answers;
  return (
    <>
      <Field
        label="Name"
        mono
        required
        help={`Clients will connect to /${id || 'NAME'}/mcp.`}
        problem={isTaken && 'There is a proxy of this name already.'}
        value={id}
        onChange={(value) => onChange({ id: value.trim() })}
      />
      <Choice
        label="Where the tools come from"
        value={kind}
        options={KINDS}
        onChange={(value) => onChange({ kind: value })}
      />
      {kind === 'document' && <DocumentFields answers={answers} onChange={onChange} />}
      {kind === 'api' && <ApiFields answers={answers} onChange={onChange} />}
      {kind === 'remote' && (
        <Field
          label="Server URL"
          type="url"
          mono
          required
          value={answers.url}
          onChange={(url) => onChange({ url })}
        />
      )}
      <label class="inline">
        <input
          type="checkbox"
          checked={answers.needsKey}
          onChange={({ currentTarget }) => onChange({ needsKey: currentTarget.checked })}
        />
        Callers need an API key
      </label>
      <details>
        <summary>Send a credential upstream</summary>
        <div class="pair">
          <Field
            label="Header"
            mono
            value={answers.headerName}
            onChange={(headerName) => onChange({ headerName })}
          />
          <Field
            label="Header value"
            type="password"
            help="Saved in the definition. Write env://PEGBOARD_SECRET_NAME to read it from the environment."
            value={answers.headerValue}
            onChange={(headerValue) => onChange({ headerValue })}
          />
        </div>
      </details>
    </>
  );
}
