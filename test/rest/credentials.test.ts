import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MASK } from '../../src/model/credentials.ts';
import { neededCredentials } from '../../src/openapi/security.ts';
import { createMask } from '../../src/sources/credentials/mask.ts';
import { folderWith, pegboard } from '../support/cli.ts';
import { startUpstream } from '../support/upstream.ts';
import { documentOf, gatewayOf, open, query } from './support.ts';

const securitySchemes = {
  key: { type: 'apiKey', in: 'query', name: 'api_key' },
  app: { type: 'apiKey', in: 'header', name: 'X-App' },
  session: { type: 'apiKey', in: 'cookie', name: 'sid' },
  login: { type: 'http', scheme: 'basic' },
  token: { type: 'oauth2', flows: {} },
};
const secured = (security, operation = {}) =>
  documentOf(operation, { security, components: { securitySchemes } });

test('an apiKey goes where the scheme says, and its parameter is no argument', async () => {
  const document = secured([{ key: [] }], { parameters: [query('api_key'), query('q')] });
  const { sent, schema, messages } = await open(document, { auth: { apiKey: 'k&1' } });
  expect(Object.keys(schema.properties)).toEqual(['q']);
  expect((await sent({ q: 'x' })).url).toBe('/it?q=x&api_key=k%261');
  expect(messages).toBe('');
});

test('schemes send the first choice that they satisfy whole, and nothing to an open operation', async () => {
  const auth = { schemes: { app: 'a', session: 's', login: { username: 'u', password: 'p' } } };
  const choices = [
    { app: [], key: [] },
    { session: [], login: [] },
  ];
  const { headers } = await (await open(secured(choices), { auth })).sent();
  expect(headers).toMatchObject({ cookie: 'sid=s', authorization: 'Basic dTpw' });
  expect(headers['x-app']).toBeUndefined();
  expect(
    (await (await open(secured(choices, { security: [] }), { auth })).sent()).headers.cookie,
  ).toBeUndefined();
});

test('a credential that nobody supplies, or that has no place, is named', async () => {
  const document = secured([{ app: [], token: [] }]);
  const { messages } = await open(document, { auth: { bearer: 't' } });
  expect(messages).toBe('nothing supplies the credential "app" for POST /it');
  expect(neededCredentials(document)).toEqual([
    { scheme: 'app', kind: 'apiKey' },
    { scheme: 'token', kind: 'bearer' },
  ]);
  await expect(open(document, { auth: { schemes: { tokn: 't' } } })).rejects.toThrow(
    'no security scheme "tokn"',
  );
  await expect(open(documentOf({}), { auth: { apiKey: 'k' } })).rejects.toThrow('where an apiKey goes');
});

test('another host gets credentials only if credentialOrigins lists it', async () => {
  const [home, other] = [await startUpstream(), await startUpstream()];
  const servers = [{ url: `${other.url}/{stage}`, variables: { stage: { default: 'v2' } } }];
  const openapi = join(
    folderWith({ 'api.json': documentOf({ servers }, { servers: [{ url: home.url }] }) }),
    'api.json',
  );
  const source = { openapi, auth: { bearer: 't' }, headers: { 'X-Team': 'a' } };

  const wary = await gatewayOf(source);
  await wary.callTool('it');
  await (await gatewayOf({ ...source, credentialOrigins: [other.url] })).callTool('it');
  expect(wary.diagnostics.map(({ code }) => code)).toEqual(['foreign-origin']);
  expect(other.received.map(({ url, headers }) => [url, headers.authorization, headers['x-team']])).toEqual([
    ['/v2/it', undefined, undefined],
    ['/v2/it', 'Bearer t', 'a'],
  ]);
});

test('a dry run sends nothing and hides even a short key', async () => {
  const upstream = await startUpstream();
  const source = { openapi: 'api.json', baseUrl: upstream.url, auth: { apiKey: 'xyz' } };
  const cwd = folderWith({
    'api.json': secured([{ key: [] }]),
    'pegboard.yaml': { sources: { api: source } },
  });
  const { stdout } = await pegboard(['call', 'it', '--dry-run'], { cwd });
  expect(stdout).toContain(`POST ${upstream.url}/it?api_key=`);
  expect(stdout).not.toContain('xyz');
  expect(upstream.received).toEqual([]);
});

test('a scheme written as user:password is masked in each of its forms', async () => {
  const components = { securitySchemes: { login: { type: 'http', scheme: 'basic' } } };
  const { call } = await open(documentOf({}, { components }), {
    auth: { schemes: { login: 'ann:long-password' } },
    answer: (request, response) => response.end(`${request.headers.authorization} long-password`),
  });
  expect((await call()).content[0].text).toBe(`Basic ${MASK} ${MASK}`);
});

test('a required parameter in the place of a scheme shows that a credential is missing', async () => {
  const document = secured(undefined, { parameters: [query('api_key', undefined, { required: true })] });
  expect((await open(document)).messages).toContain('nothing supplies the credential "key"');
  expect((await open(document, { auth: { schemes: { key: 'k' } } })).messages).toBe('');
});

test('a secret is masked however its encoder treats each character', () => {
  const secret = 'abc/d+e f"é~*\\9z';
  const json = (text) => JSON.stringify(text).slice(1, -1);
  const forms = [
    secret,
    encodeURI(secret),
    encodeURIComponent(encodeURIComponent(secret)),
    new URLSearchParams({ s: secret }).toString().slice(2),
    json(json(secret).replace('/', '\\/').replace('+', '\\u002B')),
  ];
  expect(forms.map((form) => createMask([secret])(`<${form}>`))).toEqual(forms.map(() => `<${MASK}>`));
  expect(createMask([secret])('abc/d+e')).toBe('abc/d+e');
});

test.each([407, 2007, 6001])('nothing is left of a secret of %i characters', (length) => {
  const secret = Array.from({ length }, (_, index) => String.fromCharCode(0x4e00 + index)).join('');
  expect(createMask([secret])(encodeURI(secret)).replaceAll(MASK, '')).toBe('');
});
