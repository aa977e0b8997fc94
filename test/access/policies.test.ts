import { afterEach, describe, expect, test, vi } from 'vitest';
import { createLocalCounters } from '../../src/store/local-counters.ts';
import { doorOf, ENDPOINT, outcomeOf, policyOf, subjectOf } from './door.ts';
import { bearer, keyFor } from './fixtures.ts';

afterEach(() => vi.useRealTimers());

function callerWith(policies, { access = {}, name = 'ann', ...rest } = {}) {
  const { entry, headers } = keyFor(
    name,
    policies.map(({ id }) => id),
  );
  return doorOf({ keys: {}, ...access }, { keys: [entry], policies, ...rest }).authenticate(
    headers,
    ENDPOINT,
  );
}
const ruled = (kind, rule, id = 'p') => policyOf(id, { rules: { [kind]: { blocked: [], ...rule } } });
const statusOf = async (caller, method, ...subjects) =>
  (await outcomeOf(() => caller.admit(method, subjects, 10))).status;

async function admitted(caller, subject = subjectOf('report')) {
  let count = 0;
  while (count < 50 && (await statusOf(caller, 'tools/call', subject)) === 200) count++;
  return count;
}

describe('keys', () => {
  const policies = [policyOf('p'), policyOf('elsewhere', {}, {}, ['other'])];
  const ann = keyFor('ann', ['p']);

  test.each([
    ['Bearer', bearer(ann.key), 200],
    ['a scheme in lower case', { authorization: `bearer ${ann.key}` }, 200],
    ['no scheme', { authorization: ann.key }, 200],
    ["the proxy's own header", { 'x-key': ann.key }, 200],
    ['another header', { 'x-api-key': ann.key }, 401],
    ['the hash', bearer(ann.entry.hash), 401],
    ['the start of the key', bearer(ann.key.slice(0, -1)), 401],
    ['an empty value', { authorization: '' }, 401],
    ['nothing', {}, 401],
  ])('with %s', async (_, headers, status) => {
    const door = doorOf({ keys: { header: 'X-Key' } }, { keys: [ann.entry], policies });
    expect(await outcomeOf(() => door.authenticate(headers, ENDPOINT))).toMatchObject({ status });
    expect(door.credentialHeaders).toEqual(['authorization', 'x-key']);
  });

  test.each([[[]], [['elsewhere']], [['p', 'deleted']]])(
    'a key with the policies %j gets 403',
    async (ids) => {
      const { entry, headers } = keyFor('bob', ids);
      const door = doorOf({ keys: {} }, { keys: [entry], policies });
      expect(await outcomeOf(() => door.authenticate(headers, ENDPOINT))).toMatchObject({ status: 403 });
    },
  );

  test('a key that has been let in still expires', () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { entry, headers } = keyFor('bob', ['p'], { expires: Date.now() + 1000 });
    const door = doorOf({ keys: {} }, { keys: [entry], policies });
    expect(door.authenticate(headers, ENDPOINT).id).toBe('bob');
    vi.advanceTimersByTime(1000);
    expect(() => door.authenticate(headers, ENDPOINT)).toThrow('the key has expired');
  });

  test('callers with the same policies share their rights, and get no promise', () => {
    const both = [
      { ...ruled('tools', { blocked: ['x'] }, 'a'), rateLimit: { rate: 9, per: 60 } },
      policyOf('b'),
    ];
    const keys = [keyFor('ann', ['a', 'b']), keyFor('bob', ['b', 'a', 'b'])];
    const door = doorOf({ keys: {} }, { keys: keys.map(({ entry }) => entry), policies: both });
    const [first, second] = keys.map(({ headers }) => door.authenticate(headers, ENDPOINT));
    expect(first.rights.allows(subjectOf('x'))).toBe(false);
    expect(first.rights).toBe(second.rights);
    expect(first.admit('tools/call', [subjectOf('y')], 1)).toBeUndefined();
  });
});

describe('patterns', () => {
  test.each([
    [{ allowed: ['get_.*'] }, 'get_order', undefined, true],
    [{ allowed: ['get_.*'] }, 'forget_order', undefined, false],
    [{ allowed: ['get'] }, 'get_order', undefined, false],
    [{ allowed: ['a|ab'] }, 'ab', undefined, true],
    [{ allowed: ['a|b'] }, 'ab', undefined, false],
    [{ allowed: ['get_.*'], blocked: ['get_salary'] }, 'get_salary', undefined, false],
    [{ blocked: ['wipe'] }, 'notes__wipe', 'wipe', false],
    [{ blocked: ['wipe'] }, 'wipe_1a2b3c4d', 'wipe', false],
    [{ blocked: ['notes__wipe'] }, 'notes__wipe', 'wipe', false],
    [{ allowed: ['search'] }, 'notes__search', 'search', false],
    [{ allowed: ['notes.*'] }, 'notes__wipe', 'wipe', false],
    [{ allowed: ['wipe_.*'] }, 'wipe_1a2b3c4d', 'wipe', false],
    [{ allowed: ['wipe_1a2b3c4d'] }, 'wipe_1a2b3c4d', 'wipe', true],
    [{ allowed: ['notes__.*'] }, 'notes__wipe', 'wipe', true],
    [{ allowed: ['.*search'] }, 'notes__search', 'search', true],
    [{ allowed: ['('] }, 'any', undefined, false],
    [{ blocked: ['('] }, 'any', undefined, false],
    [{ blocked: ['(a+)+b'] }, 'a'.repeat(5000), undefined, true],
  ])('case %#: %j', (rule, name, plainName, expected) => {
    expect(callerWith([ruled('tools', rule)]).rights.allows(subjectOf(name, plainName))).toBe(expected);
  });

  test('where every name has a prefix, a pattern may match it freely', () => {
    const caller = callerWith([ruled('tools', { allowed: ['notes.*'] })], { settings: { prefix: 'always' } });
    expect(caller.rights.allows(subjectOf('notes__wipe', 'wipe'))).toBe(true);
  });

  const allowsUri = (rule, uri) =>
    callerWith([ruled('resources', rule)]).rights.allows(subjectOf(uri, uri, 'resources'));

  test.each([
    'file:///pay/list',
    'FILE:///pay/list',
    'file:///%70ay/list',
    'file:///pay%2Flist',
    'file:///open/../pay/list',
    'file:///open/%2e%2e/pay/list',
    'file:///open/..%2Fpay/list',
    'file:///open/.\t./pay/list',
    'file:///open\\..\\pay/list',
    'file:///pay/list?x=1',
    'file:///pay/list#top',
  ])('the resource file:///pay/list is out of reach as %j', (uri) => {
    expect(allowsUri({ blocked: ['file:///pay/list'] }, uri)).toBe(false);
    expect(allowsUri({ allowed: ['file:///open.*'] }, uri)).toBe(false);
  });

  test('other URIs pass, and a line break hides nothing', () => {
    expect(
      allowsUri({ allowed: ['file:///open/.*'], blocked: ['file:///pay/.*'] }, 'file:///open/a..b%20c%'),
    ).toBe(true);
    expect(allowsUri({ allowed: ['report://q?year=1'] }, 'report://q?year=1')).toBe(true);
    expect(allowsUri({ blocked: ['pay .*'] }, 'pay a\nb')).toBe(false);
  });
});

describe('merging', () => {
  const allowedOf = (caller) => ['a', 'b', 'c'].filter((name) => caller.rights.allows(subjectOf(name)));

  test('allowed lists unite, and blocked lists unite and win', () => {
    const [a, bc] = [
      ruled('tools', { allowed: ['a'], blocked: ['c'] }, '1'),
      ruled('tools', { allowed: ['b', 'c'] }, '2'),
    ];
    expect(allowedOf(callerWith([a, bc]))).toEqual(['a', 'b']);
    expect(allowedOf(callerWith([bc, ruled('tools', { blocked: ['b'] }, '3')]))).toEqual(['c']);
  });

  test("a policy cannot widen the proxy's own rule, under which the owner is too", () => {
    const access = { grant: { rules: { tools: { allowed: ['a', 'b'], blocked: [] } }, limits: [] } };
    expect(allowedOf(callerWith([ruled('tools', { allowed: ['b', 'c'] })], { access }))).toEqual(['b']);
    expect(allowedOf(doorOf(access).owner)).toEqual(['a', 'b']);
    expect(allowedOf(doorOf(access).authenticate({}, ENDPOINT))).toEqual(['a', 'b']);
  });

  test.each([
    [{ rate: 2, per: 60 }, { rate: 5, per: 60 }, 5],
    [{ rate: 3, per: 60 }, { rate: 10, per: 3600 }, 3],
    [{ rate: 2, per: 60 }, undefined, 2],
    [{ rate: 2, per: 60 }, { rate: Infinity, per: 60 }, 50],
  ])('%j and %j admit %i', async (first, second, count) => {
    expect(
      await admitted(
        callerWith([policyOf('1', {}, { rateLimit: first }), policyOf('2', {}, { rateLimit: second })]),
      ),
    ).toBe(count);
  });
});

describe('methods', () => {
  const resource = [subjectOf('resource__pay'), subjectOf('pay://list', 'pay://list', 'resources')];

  test('an allowed list need not name the handshake', async () => {
    const caller = callerWith([ruled('methods', { allowed: ['tools/.*'] })]);
    for (const method of ['initialize', 'server/discover', 'notifications/initialized', 'tools/list'])
      expect(await statusOf(caller, method)).toBe(200);
    expect(await statusOf(caller, 'prompts/list')).toBe(403);
  });

  test('a resource as a tool is under the rule and the limit of resources/read', async () => {
    expect(
      await statusOf(
        callerWith([ruled('methods', { blocked: ['resources/read'] })]),
        'tools/call',
        ...resource,
      ),
    ).toBe(403);
    const caller = callerWith([
      policyOf('p', { limits: [{ kind: 'methods', name: 'resources/read', rate: 1, per: 60 }] }),
    ]);
    expect(await statusOf(caller, 'resources/read', resource[1])).toBe(200);
    expect(await statusOf(caller, 'tools/call', ...resource)).toBe(429);
  });
});

describe('limits', () => {
  const limit = (name, rate, rest = {}) => ({ kind: 'tools', name, rate, per: 60, ...rest });

  test('a refused call uses no quota, and says when to come back', async () => {
    const access = { guards: [{ kind: 'tools', name: 'up*', maxRequestBytes: 5 }] };
    const caller = callerWith(
      [policyOf('p', { limits: [limit('report', 2)] }, { quota: { rate: 5, per: 3600 } })],
      { access },
    );
    expect(await admitted(caller)).toBe(2);
    const { status, headers } = await outcomeOf(() => caller.admit('tools/call', [subjectOf('report')], 1));
    expect([status, Math.ceil(headers['retry-after'] / 60)]).toEqual([429, 1]);
    expect(await statusOf(caller, 'tools/call', subjectOf('upload'))).toBe(413);
    expect(await statusOf(caller, 'tools/list')).toBe(200);
    expect(await admitted(caller, subjectOf('other'))).toBe(3);
    expect(await statusOf(caller, 'initialize')).toBe(200);
  });

  test('a limit follows its tool under a prefix, on one counter', async () => {
    const caller = callerWith([policyOf('p', { limits: [limit('report', 3)] })]);
    expect(await admitted(caller, subjectOf('notes__report', 'report'))).toBe(3);
    expect(await admitted(caller)).toBe(0);
  });

  test.each([
    [
      'a policy counts each caller, across proxies',
      [{}, { rateLimit: { rate: 3, per: 60 } }],
      undefined,
      [3, 0, 3, 0],
    ],
    [
      "a grant's rate replaces the policy's",
      [{ rateLimit: { rate: 4, per: 60 } }, { rateLimit: { rate: 1, per: 60 } }],
      undefined,
      [4, 0, 4, 4],
    ],
    ['a proxy counts all callers together', [{}, {}], [limit('report', 3)], [3, 0, 0, 3]],
    ['proxies may share a counter', [{}, {}], [limit('report', 3, { shared: 'api' })], [3, 0, 0, 0]],
  ])('%s, through reloads', async (_, [grant, rest], limits, expected) => {
    const policies = [policyOf('p', grant, rest, ['shop', 'other'])];
    const shared = { counters: createLocalCounters(), access: { grant: limits && { rules: {}, limits } } };
    const counts = [];
    for (const who of [{}, {}, { name: 'bob' }, { id: 'other' }])
      counts.push(await admitted(callerWith(policies, { ...shared, ...who })));
    expect(counts).toEqual(expected);
  });

  test('counters that have to wait are waited for', async () => {
    const local = createLocalCounters();
    const counters = { take: async (all) => local.take(all) };
    expect(await admitted(callerWith([policyOf('p', { limits: [limit('rep*', 2)] })], { counters }))).toBe(2);
  });
});

test('guards hold under a prefix; the owner needs no scopes, and a key has none', async () => {
  const guards = [
    { kind: 'tools', name: 'wipe', scopes: [['admin']], timeout: 9 },
    { kind: 'tools', name: '*', timeout: 20 },
  ];
  const wipe = subjectOf('notes__wipe', 'wipe');
  const door = doorOf({ guards });
  expect(await statusOf(callerWith([policyOf('p')], { access: { guards } }), 'tools/call', wipe)).toBe(403);
  expect(await statusOf(door.authenticate({}, ENDPOINT), 'tools/call', wipe)).toBe(403);
  expect(await statusOf(door.owner, 'tools/call', wipe)).toBe(200);
  expect(
    [wipe, subjectOf('other'), subjectOf('x', 'x', 'prompts')].map((subject) => door.timeoutOf(subject)),
  ).toEqual([9, 20, undefined]);
});

test('an empty allow-list allows nothing', () => {
  expect(callerWith([ruled('tools', { allowed: [] })]).rights.allows(subjectOf('report'))).toBe(false);
});

test('a block written with the prefix of a source holds while the tool has its plain name', () => {
  const allows = (blocked, prefix) =>
    callerWith([ruled('tools', { blocked })]).rights.allows({ ...subjectOf('wipe'), prefix });
  expect([allows(['notes__wipe'], 'notes__'), allows(['notes__.*'], 'notes__')]).toEqual([false, false]);
  expect([allows(['notes__wipe'], 'files__'), allows(['.*__.*'], 'notes__')]).toEqual([true, true]);
});
