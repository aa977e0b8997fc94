import type { ComponentChildren } from 'preact';
import { isError, type Diagnostic } from '../../src/model/diagnostic.ts';
import { ApiError } from '../api.ts';
import { plural } from '../format.ts';
import type { Load } from '../hooks.ts';

const MAX_SHOWN = 20;

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <p class="strong">{title}</p>
      {children}
    </div>
  );
}

/** Errors come first. `action` adds buttons to one. */
export function Diagnostics<D extends Diagnostic>(props: {
  list: readonly D[];
  action?: (each: D) => ComponentChildren;
}) {
  const { list, action } = props;
  if (list.length === 0) return null;
  const sorted = ['error', 'warning', 'note'].flatMap((level) =>
    list.filter(({ severity }) => severity === level),
  );
  return (
    <ul class="diagnostics">
      {sorted.slice(0, MAX_SHOWN).map((each) => (
        <li class={`notice ${each.severity}`}>
          <div>
            <span class="unseen">{each.severity}: </span>
            {each.subject && <code>{each.subject} </code>}
            {each.message}
            {each.hint && <small>{each.hint}</small>}
            {each.at?.line !== undefined && <small>{`${each.at.file}, line ${each.at.line}`}</small>}
          </div>
          {action?.(each)}
        </li>
      ))}
      {list.length > MAX_SHOWN && (
        <li class="muted">{plural(list.length - MAX_SHOWN, 'other')} not shown.</li>
      )}
    </ul>
  );
}

/** Warnings and notes, folded away. */
export function Remarks({ list }: { list: readonly Diagnostic[] }) {
  if (list.length === 0) return null;
  return (
    <details>
      <summary>{plural(list.length, 'remark')}</summary>
      <Diagnostics list={list} />
    </details>
  );
}

export function Failure({ error, children }: { error?: Error; children?: ComponentChildren }) {
  if (!error) return null;
  const errors = error instanceof ApiError ? error.diagnostics.filter(isError) : [];
  return (
    <div role="alert">
      {errors.length > 0 ? (
        <Diagnostics list={errors} />
      ) : (
        <div class="notice error">
          <div>{error.message}</div>
          {children}
        </div>
      )}
    </div>
  );
}

/** The loading and error states of anything that is fetched. An earlier answer stays in view. */
export function Loaded<T>({
  load,
  what,
  children,
}: {
  load: Pick<Load<T>, 'data' | 'error' | 'reload'>;
  what: string;
  children: (data: T) => ComponentChildren;
}) {
  return (
    <>
      <Failure error={load.error}>
        <button type="button" onClick={load.reload}>
          Try again
        </button>
      </Failure>
      {load.data !== undefined
        ? children(load.data)
        : !load.error && (
            <p class="loading" role="status">
              Loading {what}…
            </p>
          )}
    </>
  );
}
