import { memoize } from '../io/lazy.ts';
import { loadError, messageOf } from '../model/diagnostic.ts';
import { isList, isObject, type Json } from '../model/json.ts';

const FORMAT = 1;

/** A record's fields in one fixed order, so that the file's text depends on its content alone. */
const FIELDS = [
  'source',
  'origin',
  'operationId',
  'formerSource',
  'fingerprint',
  'required',
  'optional',
  'retired',
];

/** Which tool a name belongs to. */
export type NameRecord = {
  source: string;
  /** `GET /orders/{id}`, `tool search`, `resource URI` or `prompt NAME`. */
  origin: string;
  /** Only while no other operation shares it. */
  operationId?: string;
  /** The id that its source had when the name was given, if that has changed. */
  formerSource?: string;
  fingerprint: string;
  required?: readonly string[];
  optional?: readonly string[];
  /** No longer in use, yet given to no other tool. */
  retired?: true;
};

export type Records = ReadonlyMap<string, NameRecord>;

export interface ProxyLock {
  readonly tools: Records;
  readonly prompts: Records;
  /** The source that keeps each contested URI. */
  readonly resources: ReadonlyMap<string, string>;
}

/** By proxy id. */
export type Lock = ReadonlyMap<string, ProxyLock>;

export const NO_RECORDS: ProxyLock = { tools: new Map(), prompts: new Map(), resources: new Map() };

const isText = (value: Json | undefined): value is string => typeof value === 'string';

const isRecord = (value: Json | undefined): value is NameRecord =>
  isObject(value) &&
  [value.source, value.origin, value.fingerprint, value.operationId ?? '', value.formerSource ?? ''].every(
    isText,
  ) &&
  [value.required ?? [], value.optional ?? []].every((names) => isList(names) && names.every(isText));

function mapOf<T extends Json>(
  value: Json | undefined,
  what: string,
  isValid: (value: Json | undefined) => value is T,
): Map<string, T> {
  if (!isObject(value)) throw new Error(`${what} is not an object`);
  const entries = Object.entries(value);
  const broken = entries.find(([, item]) => !isValid(item));
  if (broken) throw new Error(`${JSON.stringify(broken[0])} in ${what} is malformed`);
  return new Map(entries as [string, T][]);
}

export function parseLock(text: string, file: string): Lock {
  let hint = 'Restore it from version control, or finish its merge. Deleting it releases every name.';
  try {
    const data = JSON.parse(text) as Json;
    if (!isObject(data) || typeof data.version !== 'number') throw new Error('it has no format version');
    if (data.version !== FORMAT) {
      hint = 'Upgrade Pegboard.';
      throw new Error(`it has format ${data.version}, and this release reads format ${FORMAT}`);
    }
    const proxies = [...mapOf(data.proxies, 'proxies', isObject)];
    return new Map(
      proxies.map(([id, { tools = {}, prompts = {}, resources = {} }]) => [
        id,
        {
          tools: mapOf(tools, 'tools', isRecord),
          prompts: mapOf(prompts, 'prompts', isRecord),
          resources: mapOf(resources, 'resources', isText),
        },
      ]),
    );
  } catch (error) {
    throw loadError('invalid-lock', `the lock cannot be read: ${messageOf(error)}`, { at: { file }, hint });
  }
}

/** A JSON object with sorted keys and one member a line, which diffs and merges well. */
function block<T>(members: ReadonlyMap<string, T>, indent: string, write: (value: T) => string): string {
  const lines = [...members.keys()]
    .sort()
    .map((key) => `${indent}  ${JSON.stringify(key)}: ${write(members.get(key)!)}`);
  return lines.length > 0 ? `{\n${lines.join(',\n')}\n${indent}}` : '{}';
}

const writeProxy = memoize((proxy: ProxyLock) => {
  const parts = Object.entries<ReadonlyMap<string, Json>>({ ...proxy }).filter(
    ([, records]) => records.size > 0,
  );
  return block(new Map(parts), '    ', (records) =>
    block(records, '      ', (record) => JSON.stringify(record, FIELDS)),
  );
});

export const writeLock = (lock: Lock): string =>
  `{\n  "version": ${FORMAT},\n  "proxies": ${block(lock, '  ', writeProxy)}\n}\n`;

/** `stored`, with the records of `held` whose names it lacks. */
export function mergeLocks(stored: Lock, held: Lock): Lock {
  const merged = new Map(stored);
  for (const [id, ours] of held) {
    const theirs = stored.get(id) ?? NO_RECORDS;
    merged.set(id, {
      tools: new Map([...ours.tools, ...theirs.tools]),
      prompts: new Map([...ours.prompts, ...theirs.prompts]),
      resources: new Map([...ours.resources, ...theirs.resources]),
    });
  }
  return merged;
}

/** The names of tools and prompts that one lock has and a later one lacks. */
export const namesLost = (before: Lock, after: Lock): string[] =>
  [...before].flatMap(([id, part]) =>
    (['tools', 'prompts'] as const).flatMap((list) =>
      [...part[list].keys()].filter((name) => !after.get(id)?.[list].has(name)),
    ),
  );
