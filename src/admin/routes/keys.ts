import { randomBytes } from 'node:crypto';
import { hashKey, makeKey } from '../../access/keys.ts';
import type { Key, Policy } from '../../model/access.ts';
import type { Config } from '../../model/config.ts';
import { asObject, isList, type JsonObject } from '../../model/json.ts';
import { didYouMean } from '../../model/nearest.ts';
import { quote } from '../../model/quote.ts';
import { etagOf, fileOf, findToChange, lookUp, nameForNew, type File } from '../definitions.ts';
import { refuse, type Context, type Route } from '../route.ts';
import type { AccessView, PolicyView } from '../shapes.ts';

const SESSION = {
  type: 'object',
  properties: {
    alias: { type: 'string', description: "The key's id in logs and lists. One is made if it is left out." },
    apply_policies: { type: 'array', items: { type: 'string' }, description: 'The ids of its policies.' },
    expires: { type: 'integer', description: 'Seconds since 1970. Left out, 0 or -1: never.' },
  },
};

const LAST_SECOND = 253_402_300_799;

/** A Tyk session's own guards, which here only a policy can hold. Ignoring one would let the key do more than was asked. */
function guardIn(body: JsonObject): string | undefined {
  if (Object.keys(asObject(body.access_rights)).length > 0) return 'access_rights';
  const switches = ['is_inactive', 'hmac_enabled', 'enable_http_signature_validation', 'certificate'];
  return switches.find((key) => body[key]) ?? ['rate', 'quota_max'].find((key) => Number(body[key]) > 0);
}

function keyFile(
  config: Config,
  name: string,
  { id, hash }: Pick<Key, 'id' | 'hash'>,
  body: JsonObject,
): File {
  const guard = guardIn(body);
  if (guard)
    refuse(
      400,
      `${guard} is not supported on a key. Its rights and limits come from the policies in apply_policies.`,
    );
  const policies = body.apply_policies ?? (body.apply_policy_id ? [body.apply_policy_id] : []);
  if (!isList(policies) || policies.length === 0 || !policies.every((policy) => typeof policy === 'string'))
    refuse(400, 'apply_policies must list the id of at least one policy.');
  const known = config.policies.map((policy) => policy.id);
  const unknown = policies.find((policy) => !known.includes(policy));
  if (unknown !== undefined)
    refuse(400, `There is no policy ${quote(unknown)}.${didYouMean(unknown, known)}`);
  const seconds = body.expires ?? 0;
  if (typeof seconds !== 'number' || !(seconds <= LAST_SECOND))
    refuse(400, 'expires must be in seconds since 1970.');
  // As in Tyk, a policy's key_expires_in bounds a key from the moment that it is made.
  const spans = lookUp(config, 'key', id)
    ? []
    : policies.map((policy) => Number(lookUp(config, 'policy', policy)?.data.key_expires_in));
  const ends = spans.filter((span) => span > 0).map((span) => Date.now() / 1000 + span);
  const end = Math.min(...ends, seconds > 0 ? seconds : Infinity);
  const expires = end <= LAST_SECOND ? new Date(end * 1000).toISOString() : undefined;
  return fileOf(name, { 'x-pegboard-key': { id, hash, policies, expires } });
}

/** Tyk's scripts name a key by itself or by its hash, so both serve as well as its id. */
function findKey(config: Config, given: string): Key | undefined {
  const hashes = [given, hashKey(given)];
  return config.keys.find(({ id }) => id === given) ?? config.keys.find(({ hash }) => hashes.includes(hash));
}

const noSuchKey = (): never => refuse(404, 'There is no such key.');

async function create({ gateway, body }: Context): Promise<object> {
  const id = body.alias || `key-${randomBytes(6).toString('hex')}`;
  if (typeof id !== 'string') refuse(400, 'alias must be text.');
  const { key, hash } = makeKey();
  await gateway.save((config) => keyFile(config, nameForNew(config, 'key', id), { id, hash }, body));
  return { key, status: 'ok', action: 'added', key_hash: hash, alias: id };
}

function read({ gateway, id, response }: Context): object {
  const { config } = gateway.report;
  const key = findKey(config, id) ?? noSuchKey();
  const stored = lookUp(config, 'key', key.id);
  if (stored) response.setHeader('etag', etagOf(stored.data));
  return { alias: key.id, apply_policies: key.policies, expires: Math.floor((key.expires ?? 0) / 1000) };
}

async function change(
  { gateway, request, body, id: given }: Context,
  action: 'modified' | 'deleted',
): Promise<object> {
  let id = given;
  await gateway.save((config) => {
    const key = findKey(config, given);
    id = key?.id ?? given;
    const { name } = findToChange(config, 'key', { id, request });
    return action === 'deleted' ? { name, text: undefined } : keyFile(config, name, key ?? noSuchKey(), body);
  });
  return { key: id, status: 'ok', action };
}

export const viewPolicy = ({ proxies, ...policy }: Policy): PolicyView => ({
  ...policy,
  proxies: Object.fromEntries(proxies),
});

function viewAccess(config: Config): AccessView {
  const saved = new Set(
    config.definitions.filter(({ kind, name }) => kind === 'key' && name).map(({ id }) => id),
  );
  return {
    keys: config.keys.map(({ id, policies, expires }) => ({
      id,
      policies,
      expires,
      editable: saved.has(id),
    })),
    policies: config.policies.map(viewPolicy),
  };
}

const CREATE = {
  method: 'POST',
  summary: 'Make a key. It is shown this once.',
  body: SESSION,
  run: create,
} as const;

export const KEY_ROUTES: readonly Route[] = [
  {
    operationId: 'listKeys',
    method: 'GET',
    path: '/tyk/keys',
    summary: 'The ids of all keys.',
    run: ({ gateway }) => ({ keys: gateway.report.config.keys.map(({ id }) => id) }),
  },
  { ...CREATE, operationId: 'addKey', path: '/tyk/keys' },
  { ...CREATE, operationId: 'createKey', path: '/tyk/keys/create' },
  {
    operationId: 'getKey',
    method: 'GET',
    path: '/tyk/keys/{id}',
    summary: "A key's policies and expiry.",
    run: read,
  },
  {
    operationId: 'replaceKey',
    method: 'PUT',
    path: '/tyk/keys/{id}',
    summary: "Replace a key's policies and expiry.",
    parameters: ['If-Match'],
    body: SESSION,
    run: (context) => change(context, 'modified'),
  },
  {
    operationId: 'deleteKey',
    method: 'DELETE',
    path: '/tyk/keys/{id}',
    summary: 'Revoke a key.',
    parameters: ['If-Match'],
    run: (context) => change(context, 'deleted'),
  },
  {
    operationId: 'getAccess',
    method: 'GET',
    path: '/admin/access',
    summary: 'All keys and what each policy allows, whatever their format.',
    run: ({ gateway }) => viewAccess(gateway.report.config),
  },
];
