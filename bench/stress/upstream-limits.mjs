import assert from 'node:assert/strict';
import { saved } from '../contenders.mjs';
import { meetingLimit } from './client-limits.mjs';
import { checking } from './file-limits.mjs';
import { callOf, expectAnswer, expectFailure, send } from './requests.mjs';
import { checkAlive, FAULTY_SOURCES, MiB, QUICK_MS, startFaulty, startGateway, within } from './rig.mjs';

const ISSUER_MS = 5000;
const TOKEN_MS = 10_000;
const START_MS = 10_000;

/** A call to the faulty REST API, with more settings for its source, must fail with these words. */
const failing = (fault, words, more = () => ({}), limitMs = QUICK_MS) =>
  meetingLimit((gateway, session) => expectFailure(gateway, session, { fault }, words), {
    limitMs,
    async settings() {
      const upstream = await startFaulty();
      return { sources: { faulty: { ...FAULTY_SOURCES.REST(upstream), ...more(upstream) } } };
    },
  });

const tokenFrom =
  (fault) =>
  ({ origin }) => ({
    auth: { clientCredentials: { tokenUrl: `${origin}/${fault}`, clientId: 'a', clientSecret: 'b' } },
  });

const listing = (path) => async (cwd) =>
  saved('mcp.json', { mcpServers: { faulty: { url: (await startFaulty()).origin + path } } }, cwd);

const keysFrom = (fault, words, limitMs) => async () => {
  const { origin } = await startFaulty();
  const gateway = await startGateway({
    auth: { jwt: { issuer: origin, audience: 'a', jwksUrl: `${origin}/${fault}` } },
  });
  const parts = [{ alg: 'RS256' }, { iss: origin, aud: 'a', exp: 2 ** 32 }, 'unsigned'];
  const token = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return within(limitMs, async () =>
    expectAnswer(await send(gateway, '', { authorization: `Bearer ${token}` }), 503, words),
  );
};

async function overfeed(gateway, session) {
  const act = (args) => send(gateway, callOf('act', args), session);
  const calls = [act({ fault: 'deaf' })];
  await send(gateway, callOf('getorder', { id: 1 }), session);
  for (let n = 0; n < 12; n++) calls.push(act({ fault: 'hang', padding: 'x'.repeat(8 * MiB) }));
  for (const call of calls) call.catch(() => {});
  expectAnswer(await Promise.race(calls), 200, /not reading/);
  await send(gateway, '', session, { method: 'DELETE' });
}

async function neverStarting() {
  const { origin } = await startFaulty();
  const gateway = await startGateway({ sources: { faulty: { url: `${origin}/hang` } } });
  return within(START_MS + 2000, () => checkAlive(gateway));
}

async function describeAtLength() {
  const description = 'Long. '.repeat(MiB);
  const wide = Object.fromEntries(Array.from({ length: 50_000 }, (_, n) => [`p${n}`, { type: 'string' }]));
  const schema = {
    type: 'object',
    properties: { long: { type: 'string', description }, wide: { type: 'object', properties: wide } },
  };
  const post = {
    operationId: 'act',
    description,
    requestBody: { content: { 'application/json': { schema } } },
  };
  const openapi = saved('long.json', { openapi: '3.1.0', paths: { '/': { post } } });
  return { sources: { long: { openapi, baseUrl: 'http://api.invalid' } } };
}

async function checkLengths(gateway, session) {
  const { text } = await send(gateway, { jsonrpc: '2.0', id: 1, method: 'tools/list' }, session);
  const { description, inputSchema } = JSON.parse(text).result.tools[1];
  const lengths = [description.length, inputSchema.properties.long.description.length];
  assert.ok(
    lengths[0] <= 1024 && lengths[1] <= 768,
    `the descriptions have ${lengths.join(' and ')} characters`,
  );
  assert.ok(JSON.stringify(inputSchema).length <= 16_384);
}

const DOWN = { code: 0, limitMs: START_MS };

export const UPSTREAM_LIMITS = {
  'a REST reply without end': failing('endless', /longer than 1048576/),
  'a REST call that redirects for ever': failing('loop', /HTTP 307/),
  'descriptions of 6 MiB, and a schema of 50,000 fields': meetingLimit(checkLengths, {
    settings: describeAtLength,
  }),
  'a list without a last page': checking(listing('/mcp/pages'), /10000 pages/, DOWN),
  'a list over 128 MiB': checking(listing('/mcp/bytes'), /128 MiB/, DOWN),
  'a stdio server that does not read 96 MiB': meetingLimit(overfeed, { heapMb: 512 }),
  'a server that never starts': neverStarting,
  'a token endpoint without end': failing('ok', /token/, tokenFrom('endless')),
  'a token endpoint that hangs': failing('ok', /10 s/, tokenFrom('hang'), TOKEN_MS + 2000),
  "an issuer's keys without end": keysFrom('endless', /out of reach/, QUICK_MS),
  "an issuer's keys that hang": keysFrom('hang', /5 s/, ISSUER_MS + 2000),
};
