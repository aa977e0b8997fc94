import type { Catalog, Row } from '../../src/admin/shapes.ts';
import type { Primitive } from '../../src/model/selection.ts';

export type Target = Pick<Row, 'source' | 'selector'>;

/** The overrides being edited. It is replaced whole, never changed. */
export interface Draft {
  /** By `keyOf`, in the order written. */
  overrides: ReadonlyMap<string, { source: string; primitive: Primitive }>;
  /** The sources with an allow-list, where a tick is `allow: true`. Elsewhere no tick is `allow: false`. */
  closed: readonly string[];
}

export const keyOf = ({ source, selector: { operationId, method, path, tool } }: Target): string =>
  `${source} ${operationId ?? tool ?? `${method} ${path}`}`;

export function draftOf(sources: Catalog['sources']): Draft {
  const written = sources.flatMap(({ id, primitives }) =>
    primitives.map((primitive) => ({ source: id, primitive })),
  );
  return {
    overrides: new Map(
      written.map((each) => [keyOf({ source: each.source, selector: each.primitive.source }), each]),
    ),
    closed: sources.filter(({ primitives }) => primitives.some(({ allow }) => allow)).map(({ id }) => id),
  };
}

export const primitivesOf = ({ overrides }: Draft, id: string): Primitive[] =>
  [...overrides.values()].filter(({ source }) => source === id).map(({ primitive }) => primitive);

export const overrideOf = (draft: Draft, target: Target): Primitive =>
  draft.overrides.get(keyOf(target))?.primitive ?? { source: target.selector };

export const isTicked = (draft: Draft, target: Target): boolean =>
  overrideOf(draft, target).allow ?? !draft.closed.includes(target.source);

/** An allow-list with nothing in it would expose every operation, so such a draft is never saved. */
export const hasEmptyAllowList = (draft: Draft): boolean =>
  draft.closed.some((id) => !primitivesOf(draft, id).some(({ allow }) => allow));

const isBlank = (value: unknown): boolean =>
  value === undefined || value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);

const withoutBlanks = <T extends object>(object: T): T =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => !isBlank(value))) as T;

/** Lays a patch over an override. A blank value takes that setting away. */
function patched(base: Primitive, patch: Partial<Primitive>): Primitive {
  const parameters = new Map(base.parameters?.map((each) => [each.param, each]));
  for (const each of patch.parameters ?? [])
    parameters.set(each.param, withoutBlanks({ ...parameters.get(each.param), ...each }));
  return withoutBlanks({
    ...base,
    ...patch,
    source: base.source,
    annotations: withoutBlanks({ ...base.annotations, ...patch.annotations }),
    parameters: [...parameters.values()].filter((each) => Object.keys(each).length > 1),
  });
}

export function edit(
  draft: Draft,
  targets: readonly Target[],
  patch: (target: Target) => Partial<Primitive>,
): Draft {
  const overrides = new Map(draft.overrides);
  for (const target of targets) {
    const primitive = patched(overrideOf(draft, target), patch(target));
    if (Object.keys(primitive).length === 1) overrides.delete(keyOf(target));
    else overrides.set(keyOf(target), { source: target.source, primitive });
  }
  return { ...draft, overrides };
}

export const tick = (draft: Draft, targets: readonly Target[], allow: boolean): Draft =>
  edit(draft, targets, ({ source }) => ({
    allow: allow === draft.closed.includes(source) ? allow : undefined,
  }));

export function drop(draft: Draft, target: Target): Draft {
  const overrides = new Map(draft.overrides);
  overrides.delete(keyOf(target));
  return { ...draft, overrides };
}

/** Redoes the edits that led from `base` to `mine` on someone else's version, setting by setting. */
export function rebase(base: Draft, mine: Draft, theirs: Draft): Draft {
  const targets = [...new Map([...base.overrides, ...mine.overrides]).values()].map(
    ({ source, primitive }) => ({
      source,
      selector: primitive.source,
    }),
  );
  function changes<T extends object>(before: T | undefined, after: T | undefined): Partial<T> {
    const keys = Object.keys({ ...before, ...after }) as (keyof T)[];
    const changed = keys.filter((key) => before?.[key] !== after?.[key]);
    return Object.fromEntries(changed.map((key) => [key, after?.[key]])) as Partial<T>;
  }
  const merged = edit(theirs, targets, (target) => {
    const [before, after] = [overrideOf(base, target), overrideOf(mine, target)];
    const params = [...(before.parameters ?? []), ...(after.parameters ?? [])].map(({ param }) => param);
    const find = ({ parameters }: Primitive, param: string) =>
      parameters?.find((each) => each.param === param);
    return {
      ...changes(before, after),
      allow: overrideOf(theirs, target).allow,
      annotations: changes(before.annotations, after.annotations),
      parameters: params.map((param) => ({ ...changes(find(before, param), find(after, param)), param })),
    };
  });
  const toggled = targets.filter((target) => isTicked(base, target) !== isTicked(mine, target));
  const ticked = tick(
    merged,
    toggled.filter((target) => isTicked(mine, target)),
    true,
  );
  return tick(
    ticked,
    toggled.filter((target) => !isTicked(mine, target)),
    false,
  );
}
