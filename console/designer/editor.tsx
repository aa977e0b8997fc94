import type { ComponentChildren } from 'preact';
import type { Finding, ToolDetail } from '../../src/admin/shapes.ts';
import { isError } from '../../src/model/diagnostic.ts';
import type { Primitive } from '../../src/model/selection.ts';
import { formatJson } from '../format.ts';
import { Code } from '../parts/code.tsx';
import { Field } from '../parts/field.tsx';
import { Diagnostics, Remarks } from '../parts/states.tsx';

const HINTS = [
  ['readOnlyHint', 'Read-only'],
  ['destructiveHint', 'Destructive'],
  ['idempotentHint', 'Idempotent'],
  ['openWorldHint', 'Open world'],
] as const;

const PLACES = {
  path: 'path',
  query: 'query',
  header: 'header',
  cookie: 'cookie',
  field: 'body field',
  body: 'whole body',
};

interface Props {
  detail: ToolDetail;
  override: Primitive;
  findings: readonly Finding[];
  fixButton: (finding: Finding) => ComponentChildren;
  onEdit: (patch: Partial<Primitive>) => void;
}

/** The fields of one override. An empty field shows, in grey, what the gateway uses instead. */
export function Editor({ detail, override, findings, fixButton, onEdit }: Props) {
  // The tool is named just above, so the subject is left out.
  const shown = (list: Finding[]) =>
    list.length > 0 && (
      <Diagnostics list={list.map((each) => ({ ...each, subject: undefined }))} action={fixButton} />
    );
  const inputOf = ({ about }: Finding) => detail.inputs.find(({ param }) => param === about?.param);
  const isAtName = ({ about }: Finding) => about?.isName;
  const unplaced = findings.filter((each) => !isAtName(each) && !inputOf(each));
  const original = detail.selector.operationId ?? detail.selector.tool;

  return (
    <>
      {shown(unplaced.filter(isError))}
      <Remarks list={unplaced.filter((each) => !isError(each))} />
      <Field
        label="Tool name"
        mono
        value={override.name ?? ''}
        placeholder={detail.name}
        help={
          detail.reason &&
          `${original ? `Renamed from ${original}` : 'Reason for this name'}: ${detail.reason}.`
        }
        problem={shown(findings.filter(isAtName))}
        isValid={!findings.some((each) => isAtName(each) && isError(each))}
        onChange={(name) => onEdit({ name })}
      />
      <Field
        label="Description"
        rows={2}
        value={override.description ?? ''}
        placeholder={detail.tool.description?.replaceAll(/\n+/g, '\n')}
        onChange={(description) => onEdit({ description })}
      />
      <fieldset class="hints">
        <legend>Hints</legend>
        <Field
          label="Title"
          value={override.annotations?.title ?? ''}
          placeholder={detail.hints.title}
          onChange={(title) => onEdit({ annotations: { title } })}
        />
        {HINTS.map(([hint, label]) => (
          <Field
            label={label}
            value={String(override.annotations?.[hint] ?? '')}
            options={[
              [
                '',
                detail.hints[hint] === undefined
                  ? 'Not set'
                  : `Default: ${detail.hints[hint] ? 'yes' : 'no'}`,
              ],
              ['true', 'Yes'],
              ['false', 'No'],
            ]}
            onChange={(value) =>
              onEdit({ annotations: { [hint]: value === '' ? undefined : value === 'true' } })
            }
          />
        ))}
      </fieldset>
      <fieldset class="arguments">
        <legend>Arguments</legend>
        {detail.inputs.length === 0 && <p class="muted">This tool takes none.</p>}
        {detail.inputs.map((input) => {
          const { param } = input;
          const written = override.parameters?.find((each) => each.param === param);
          const place = detail.method ? PLACES[input.in] : 'argument';
          const problems = findings.filter((each) => !isAtName(each) && inputOf(each) === input);
          const isAtFault = problems.some(isError);
          return (
            <div class="argument">
              <span>
                <code>{input.name}</code>
                <small>{input.required ? `${place}, required` : place}</small>
              </span>
              <Field
                label={`Name of ${input.name} (${place})`}
                hideLabel
                mono
                value={written?.name ?? ''}
                placeholder={isAtFault ? input.name : input.argument}
                problem={shown(problems)}
                isValid={!isAtFault}
                onChange={(name) => onEdit({ parameters: [{ param, name }] })}
              />
              <Field
                label={`Description of ${input.name} (${place})`}
                hideLabel
                value={written?.description ?? ''}
                placeholder={input.description ?? 'Description'}
                onChange={(description) => onEdit({ parameters: [{ param, description }] })}
              />
            </div>
          );
        })}
      </fieldset>
    </>
  );
}

/** What is stored, beside what the gateway makes of it. */
export function Shapes({ compact, expanded }: { compact: unknown; expanded: unknown }) {
  return (
    <div class="pair">
      <Code title="Compact shape" text={formatJson(compact)} />
      <Code title="Expanded shape" text={formatJson(expanded)} />
    </div>
  );
}
