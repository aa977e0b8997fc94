import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stringify as stringifyYaml } from 'yaml';
import { apiIdOf } from '../config/tyk/classify.ts';
import { digest } from '../io/digest.ts';
import { stringifyJson } from '../io/json.ts';
import { memoize } from '../io/lazy.ts';
import type { Config, Definition } from '../model/config.ts';
import type { JsonObject } from '../model/json.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import { refuse, type Context } from './route.ts';

export type Kind = Definition['kind'];

export interface File {
  name: string;
  text: string | undefined;
}

export const KINDS = {
  api: { noun: 'API', ending: '-oas.json' },
  proxy: { noun: 'proxy', ending: '-mcp.json' },
  policy: { noun: 'policy', ending: '-policy.json' },
  key: { noun: 'key', ending: '-key.json' },
};

export const definitionsOf = (config: Config, kind: Kind): Definition[] =>
  config.definitions.filter((definition) => definition.kind === kind);

export const lookUp = (config: Config, kind: Kind, id: string): Definition | undefined =>
  definitionsOf(config, kind).find((definition) => definition.id === id);

/** The proxies of an API, those with errors too. */
export const usersOf = (config: Config, api: string): Definition[] =>
  definitionsOf(config, 'proxy').filter(({ data }) => apiIdOf(data) === api);

/** What is defined outside the files of the admin API, as in pegboard.yaml. */
export function readOnlyIds(config: Config, kind: Kind): string[] {
  const stored = new Set(definitionsOf(config, kind).map(({ id }) => id));
  const all = { api: [], proxy: config.proxies, policy: config.policies, key: config.keys }[kind];
  return all.map(({ id }) => id).filter((id) => !stored.has(id));
}

function checkId(id: string): void {
  if (/^[A-Za-z0-9][\w.-]{0,99}$/.test(id) && !id.includes('..')) return;
  refuse(
    400,
    'An id has 1 to 100 letters, digits, "_", "-" or single dots, and starts with a letter or digit.',
  );
}

const refuseReadOnly = (kind: Kind, id: string): never =>
  refuse(
    409,
    `The ${KINDS[kind].noun} ${quote(id)} is read-only here. Change it in the file that defines it.`,
  );

export function find(config: Config, kind: Kind, id: string): Definition {
  const found = lookUp(config, kind, id);
  if (found) return found;
  if (readOnlyIds(config, kind).includes(id)) refuseReadOnly(kind, id);
  // What stands in place of a key's id may be the key itself, so it is not repeated.
  if (kind === 'key') refuse(404, 'There is no such key.');
  checkId(id);
  const known = definitionsOf(config, kind).map((definition) => definition.id);
  return refuse(404, `There is no ${KINDS[kind].noun} ${quote(id)}.${didYouMean(id, known)}`);
}

export const etagOf = memoize((data: JsonObject) => `"${digest(stringifyJson(data))}"`);

/** Finds what a request means to replace or delete, and checks that it may. */
export function findToChange(
  config: Config,
  kind: Kind,
  { id, request }: Pick<Context, 'id' | 'request'>,
): Definition & { name: string } {
  const { name, data } = find(config, kind, id);
  if (name === undefined) return refuseReadOnly(kind, id);
  const twin = definitionsOf(config, kind).find((other) => other.id === id && other.data !== data);
  if (twin)
    refuse(
      409,
      `${quote(name)} and ${quote(twin.name ?? 'another file')} both define ${quote(id)}. Remove one of them first.`,
    );
  // A reverse proxy that compresses an answer marks its ETag as weak.
  const tags = request.headers['if-match']?.split(',').map((tag) => tag.trim().replace(/^W\//, ''));
  if (tags && !tags.includes('*') && !tags.includes(etagOf(data)))
    refuse(
      412,
      `The ${KINDS[kind].noun} ${quote(id)} has changed since it was read. Read it again, and redo the change.`,
    );
  return { kind, id, name, data };
}

/** The file for a new definition, which is never one that exists. */
export function nameForNew(config: Config, kind: Kind, id: string): string {
  checkId(id);
  const { noun, ending } = KINDS[kind];
  if (lookUp(config, kind, id) || readOnlyIds(config, kind).includes(id))
    refuse(409, `The ${noun} ${quote(id)} exists already. Choose another id.`);
  const name = id + ending;
  const taken = [
    ...config.files.map((file) => basename(file)),
    ...config.definitions.map((each) => each.name),
  ];
  const isOnDisk = !config.redis && config.folder !== undefined && existsSync(join(config.folder, name));
  // Some file systems ignore case.
  if (isOnDisk || taken.some((other) => other?.toLowerCase() === name.toLowerCase()))
    refuse(409, `The file ${quote(name)} holds something else. Choose another id.`);
  return name;
}

export const toYaml = (data: unknown): string => stringifyYaml(data, { aliasDuplicateObjects: false });

export const fileOf = (name: string, data: JsonObject): File => ({
  name,
  text: /\.ya?ml$/i.test(name) ? toYaml(data) : `${stringifyJson(data, 2)}\n`,
});
