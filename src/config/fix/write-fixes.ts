import { readFileSync } from 'node:fs';
import { canonicalJson } from '../../io/json.ts';
import { parseData } from '../../io/parse.ts';
import { readText } from '../../io/read-text.ts';
import { writeAtomically } from '../../io/write-atomically.ts';
import { type Diagnostic, loadError, messageOf } from '../../model/diagnostic.ts';
import { asList, asObject, asText, type Json, type JsonObject } from '../../model/json.ts';
import type { Primitive } from '../../model/selection.ts';
import { attempt } from '../outcome.ts';
import { patchText } from './patch-text.ts';

type Fix = { primitive: Primitive; path: readonly (string | number)[] };

/** Lays each addition over the first item with its key, or appends it. */
function mergeList(
  list: Json | undefined,
  additions: readonly Json[],
  keyOf: (item: JsonObject) => string,
): Json[] {
  const merged = [...asList(list)];
  const indexes = new Map(merged.map((item, index) => [keyOf(asObject(item)), index] as const).reverse());
  for (const addition of additions.map(asObject)) {
    const index = indexes.getOrInsert(keyOf(addition), merged.length);
    merged[index] = mergeEntry(asObject(merged[index]), addition);
  }
  return merged;
}

function mergeEntry(entry: JsonObject, addition: JsonObject): JsonObject {
  const merged = { ...entry };
  for (const [key, value] of Object.entries(addition)) {
    if (value === undefined || (key === 'source' && entry[key])) continue;
    merged[key] =
      key === 'parameters'
        ? mergeList(entry[key], asList(value), ({ param }) => canonicalJson(param))
        : value;
  }
  return merged;
}

function sourceKey({ source }: JsonObject): string {
  const form = asObject(source);
  return canonicalJson({ ...form, method: asText(form.method)?.toUpperCase() });
}

function withFixes(data: Json | undefined, fixes: readonly Fix[], depth = 0): Json {
  if (fixes[0]?.path.length === depth)
    return mergeList(
      data,
      fixes.map(({ primitive }) => primitive),
      sourceKey,
    );
  const parent = asObject(data);
  const changed = [...Map.groupBy(fixes, ({ path }) => String(path[depth]))].map(
    ([key, below]) => [key, withFixes(parent[key], below, depth + 1)] as const,
  );
  return { ...parent, ...Object.fromEntries(changed) };
}

/** The file's new text, or nothing if it holds the fixes already. */
function fixedText(file: string, fixes: readonly Fix[]): string | undefined {
  const text = readText(file);
  const before = parseData(text, file);
  const after = withFixes(before, fixes);
  const wanted = canonicalJson(after);
  if (wanted === canonicalJson(before)) return undefined;
  const fixed = patchText(text, before, after);
  // An edit under a YAML anchor would reach every alias of it too.
  if (canonicalJson(attempt(() => parseData(fixed, file)).value) !== wanted) {
    throw loadError(
      'invalid-override',
      'the overrides cannot be added without changing something else in this file',
      {
        at: { file },
        hint: 'Add them by hand, or write out the aliases that share a `primitives` list.',
      },
    );
  }
  return (readFileSync(file, 'utf8').startsWith('\uFEFF') ? '\uFEFF' : '') + fixed;
}

/** Merges each fix that has a list into its file, keeping the comments and the layout. Gives the files changed. */
export async function writeFixes(diagnostics: readonly Diagnostic[]): Promise<string[]> {
  const fixes = diagnostics.flatMap(({ fix }) =>
    fix?.list?.path ? [{ primitive: fix.primitive, file: fix.list.file, path: fix.list.path }] : [],
  );
  const changes = [...Map.groupBy(fixes, ({ file }) => file)].flatMap(([file, own]) => {
    const text = fixedText(file, own);
    return text === undefined ? [] : [{ file, text }];
  });
  for (const { file, text } of changes) {
    await writeAtomically(file, text).catch((thrown: unknown) => {
      throw loadError('unwritable-store', `the file cannot be written: ${messageOf(thrown)}`, {
        at: { file },
      });
    });
  }
  return changes.map(({ file }) => file);
}
