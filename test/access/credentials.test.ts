import * as fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { createCredentials } from '../../src/sources/credentials/credentials.ts';
import { startUpstream } from '../support/upstream.ts';
import { EXCHANGE, json } from './issuer.ts';

afterEach(() => vi.useRealTimers());

const credentialsOf = ({ headers = {}, ...rest }) =>
  createCredentials('shop', { headers: new Map(Object.entries(headers)), forwardHeaders: [], ...rest });
const callOf = (token, headers = {}) => ({ caller: { id: 'ann', token }, headers });
const base64 = (text) => Buffer.from(text).toString('base64');

/** Gives out `issued-token-1`, `issued-token-2` and so on, unless `refuse` has something to say. */
async function startTokenEndpoint(refuse = (_form, _headers) => undefined) {
  const forms = [];
  const { url } = await startUpstream(({ body, headers }, response) => {
    forms.push(Object.fromEntries(new URLSearchParams(String(body))));
    const refusal = refuse(forms.at(-1), headers);
    if (refusal) json(response, refusal.body, refusal.status);
    else
      json(response, {
        access_token: `issued-token-${forms.length}`,
        token_type: 'bearer',
        expires_in: '600',
      });
  });
  return {
    forms,
    client: { tokenUrl: url, clientId: 'gateway', clientSecret: 'client-secret', scopes: ['a', 'b'] },
  };
}

describe('masking', () => {
  test('hides a secret in each way that a reply may spell it', async () => {
    const spellings = [
      (text) => text,
      encodeURIComponent,
      (text) => encodeURIComponent(encodeURIComponent(text)),
      (text) => encodeURIComponent(text).replaceAll(/%../g, (escape) => escape.toLowerCase()),
      (text) => String(new URLSearchParams({ k: text })).slice(2),
      (text) => JSON.stringify(text).slice(1, -1),
      (text) => JSON.stringify(text).slice(1, -1).replaceAll('/', '\\/'),
      (text) => JSON.stringify(JSON.stringify(text)).slice(3, -3),
    ];
    await fc.assert(
      fc.property(fc.string({ minLength: 8, maxLength: 40, size: 'max' }), (secret) => {
        const credentials = credentialsOf({ auth: { bearer: secret } });
        for (const spell of spellings)
          expect(credentials.mask(`«${spell(secret)}»«${spell(secret)}»`)).toBe('«[masked]»«[masked]»');
      }),
      { seed: 6, numRuns: 300 },
    );
  });

  test.each([
    [
      { auth: { basic: { username: 'ann', password: 'the-secret' } } },
      ['the-secret', base64('ann:the-secret')],
    ],
    [{ auth: { basic: { username: 'the-secret', password: '' } } }, ['the-secret']],
    [
      { auth: { apiKey: { value: 'ab+cd/ef==' } } },
      ['ab\\u002Bcd/ef==', 'ab+cd/ef\\u003d\\u003d', 'ab%2Bcd/ef%3D%3D'],
    ],
    [
      {
        auth: {
          schemes: new Map([
            ['a', 'the-secret'],
            ['b', { username: 'u', password: 'the-secret-too' }],
          ]),
        },
      },
      ['the-secret', 'the-secret-too'],
    ],
    [
      {
        headers: {
          authorization: 'Token the-secret',
          'x-api-key': 'another-one',
          cookie: 'a=1; sid=in-a-cookie',
        },
      },
      ['the-secret', 'another-one', 'in-a-cookie'],
    ],
    [{ headers: { authorization: `Basic ${base64('ann:the-secret')}` } }, ['the-secret']],
    [{ baseUrl: 'http://ann:the%20secret@127.0.0.1/?api_key=in-the-query' }, ['the secret', 'in-the-query']],
  ])('knows the secrets of %j', (settings, secrets) => {
    expect(secrets.map((secret) => credentialsOf(settings).mask(secret))).toEqual(
      secrets.map(() => '[masked]'),
    );
  });

  test('leaves alone what is short or no secret, but a preview shows no credential', () => {
    const credentials = credentialsOf({
      auth: { bearer: 'short' },
      headers: { 'x-team': 'support-team', 'x-api-key': 'k', 'idempotency-key': 'order-1234' },
      fixed: new Map([['project_key', 'PLATFORM']]),
    });
    expect(credentials.mask('short support-team order-1234 PLATFORM')).not.toContain('masked');
    expect(credentials.preview()).toEqual({
      authorization: 'Bearer [masked]',
      'x-team': 'support-team',
      'x-api-key': '[masked]',
      'idempotency-key': 'order-1234',
    });
  });
});

test("only listed headers are forwarded, and never over the operator's", () => {
  const credentials = credentialsOf({
    auth: { bearer: 'ours' },
    forwardHeaders: ['x-user-token', 'authorization', 'constructor'],
  });
  const call = callOf(undefined, {
    'x-user-token': 'their-token',
    'x-other': '1',
    authorization: 'Bearer theirs',
  });
  expect(credentials.headers(call)).toEqual({ 'x-user-token': 'their-token', authorization: 'Bearer ours' });
  expect(credentials.headers()).toEqual({ authorization: 'Bearer ours' });
  expect(credentials.mask('their-token', call)).toBe('[masked]');
});

describe('client credentials', () => {
  test('one token serves all callers, is renewed early, and serves on while that fails', async () => {
    let isDown = false;
    const { client, forms } = await startTokenEndpoint(() => isDown && { status: 503, body: {} });
    const credentials = credentialsOf({ auth: { clientCredentials: client } });
    expect(credentials.preview()).toEqual({ authorization: 'Bearer [masked]' });
    await Promise.all(Array.from({ length: 20 }, async () => credentials.headers()));
    expect(forms).toEqual([{ grant_type: 'client_credentials', scope: 'a b' }]);
    expect(credentials.headers()).toEqual({ authorization: 'Bearer issued-token-1' });

    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 550_000 });
    expect(await credentials.headers()).toEqual({ authorization: 'Bearer issued-token-2' });
    expect(credentials.mask('issued-token-1 issued-token-2')).toBe('[masked] [masked]');

    isDown = true;
    vi.advanceTimersByTime(550_000);
    expect(await credentials.headers()).toEqual({ authorization: 'Bearer issued-token-2' });
    vi.advanceTimersByTime(60_000);
    for (let call = 0; call < 5; call++)
      await expect(credentials.headers()).rejects.toThrow(
        'no access token for the source "shop": the token endpoint answered 503',
      );
    expect(forms).toHaveLength(4);
  });

  test('a 401 costs one new token, however many calls saw it', async () => {
    const { client } = await startTokenEndpoint();
    const credentials = credentialsOf({ auth: { clientCredentials: client } });
    vi.useFakeTimers({ toFake: ['Date'] });
    const first = await credentials.headers();
    expect(credentials.renew(first)).toBe(true);
    const second = await credentials.headers();
    expect(credentials.renew(first)).toBe(true);
    expect(credentials.renew(second)).toBe(false);
    expect(credentials.headers()).toEqual({ authorization: 'Bearer issued-token-2' });
  });

  test('a server that takes the secret only in the form is found out once', async () => {
    const { client, forms } = await startTokenEndpoint(
      (form) => !form.client_secret && { status: 401, body: { error: 'invalid_client' } },
    );
    const credentials = credentialsOf({ auth: { clientCredentials: client } });
    credentials.renew(await credentials.headers());
    await credentials.headers();
    expect(forms.map((form) => form.client_secret)).toEqual([undefined, 'client-secret', 'client-secret']);
  });

  test.each([
    [400, { error: 'invalid_scope', error_description: 'client-secret' }, /answered 400 \(invalid_scope\)$/],
    [400, { error: 'client-secret' }, /answered 400$/],
    [200, { access_token: 'a\r\nb: c' }, /no usable access_token$/],
    [200, 'text', /no usable access_token$/],
  ])('the answer %i %j is put into words of our own', async (status, body, message) => {
    const { client } = await startTokenEndpoint(() => ({ status, body }));
    await expect(credentialsOf({ auth: { clientCredentials: client } }).headers()).rejects.toThrow(message);
  });
});

describe('token exchange', () => {
  test('each caller has a token of their own', async () => {
    const { client, forms } = await startTokenEndpoint();
    const credentials = credentialsOf({ auth: { tokenExchange: { ...client, audience: 'shop' } } });
    const [ann, bob] = [callOf('token-of-ann'), callOf('token-of-bob')];
    const sent = [await credentials.headers(ann), await credentials.headers(bob), credentials.headers(ann)];
    expect(sent.map(({ authorization }) => authorization.at(-1))).toEqual(['1', '2', '1']);
    expect(forms[0]).toEqual({
      grant_type: EXCHANGE,
      subject_token: 'token-of-ann',
      subject_token_type: 'urn:ietf:params:oauth:token-type:access_token',
      audience: 'shop',
      scope: 'a b',
    });
    expect(credentials.mask('issued-token-2', bob)).toBe('[masked]');
  });

  test("the gateway's own token is for lists, never for a caller without one", async () => {
    const credentials = credentialsOf({ auth: { tokenExchange: (await startTokenEndpoint()).client } });
    expect(await credentials.headers()).toEqual({ authorization: 'Bearer issued-token-1' });
    await expect(credentials.headers(callOf(undefined))).rejects.toThrow(
      'needs a caller who has come in with a JWT',
    );
  });

  test('lists go without a token where the client is granted none', async () => {
    const { client } = await startTokenEndpoint(() => ({
      status: 400,
      body: { error: 'unauthorized_client' },
    }));
    expect(await credentialsOf({ auth: { tokenExchange: client } }).headers()).toEqual({});
  });
});
