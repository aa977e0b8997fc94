import { describe, expect, test } from 'vitest';
import { parseLock } from '../../src/catalog/lock.ts';
import { catalogOf, operation, sourceOf, toolOf } from './sources.ts';

/** Serves each state in turn, with the lock kept between them, and gives the last catalog. */
function after(...states) {
  let catalog;
  for (const state of states) {
    const { sources, ...settings } = Array.isArray(state) ? { sources: state } : state;
    catalog = catalogOf(sources, { records: catalog?.saved(), ...settings });
  }
  return catalog;
}

const api = (...tools) => [sourceOf('api', tools)];
const strict = (...tools) => [sourceOf('api', tools, { naming: 'strict' })];
const moves = ({ diagnostics }) =>
  diagnostics.filter(({ code }) => code === 'moved-name').map(({ message }) => message);

describe('a name stays with its tool', () => {
  test('when an operation that sorts earlier derives the same name', () => {
    expect(
      after(api(operation('GET /a/{b}')), api(operation('GET /a/b'), operation('GET /a/{b}'))).names,
    ).toEqual([expect.stringMatching(/^get_a_b_\w{8}$/), 'get_a_b']);
  });

  test('when its operation moves to another path', () => {
    expect(
      after(api(operation('GET /a', 'x')), api(operation('GET /a', 'y'), operation('GET /b', 'x'))).names,
    ).toEqual(['y', 'x']);
  });

  test('when its operationId becomes shared, and its operation then goes', () => {
    const [old, rival] = [operation('GET /b', 'x'), operation('GET /a', 'x')];
    expect(after(api(old), api(rival, old)).names).toEqual(['x_8f34145d', 'x']);
    expect(after(api(old), api(rival, old), api(rival)).names).toEqual(['x_8f34145d']);
  });

  test('when the rival that gave it a prefix has left', () => {
    const [one, two] = [sourceOf('one', ['x']), sourceOf('two', ['x'])];
    expect(after([one, two], [two]).names).toEqual(['two__x']);
  });

  test('when identical servers are renamed one at a time, and ever after', () => {
    const pair = (a, b) => [sourceOf(a, ['x']), sourceOf(b, ['x'])];
    expect(after(pair('a', 'b'), pair('c', 'b'), pair('c', 'd'), pair('d', 'c')).names).toEqual([
      'b__x',
      'x',
    ]);
  });

  test('when identical servers are renamed at once, so that neither may have it', () => {
    const pair = (a, b) => [sourceOf(a, ['x']), sourceOf(b, ['x'])];
    expect(after(pair('a', 'b'), pair('c', 'd')).names).toEqual(['c__x', 'd__x']);
  });

  test('when servers that share only some tools are renamed and swapped at once', () => {
    const before = [sourceOf('a', ['x', 'read']), sourceOf('b', ['x', 'write'])];
    expect(after(before, [sourceOf('d', ['x', 'write']), sourceOf('c', ['x', 'read'])]).names).toEqual([
      'b__x',
      'write',
      'x',
      'read',
    ]);
  });

  test('when an override gave it, and its source is down before any lock', () => {
    const primitives = [{ source: { tool: 'find' }, name: 'x' }];
    expect(after([sourceOf('a', undefined, { primitives }), sourceOf('b', ['x'])]).names).toEqual(['b__x']);
  });

  test('when one of two renamed identical servers is down', () => {
    expect(
      after([sourceOf('a', ['x']), sourceOf('b', ['x'])], [sourceOf('c', undefined), sourceOf('d', ['x'])])
        .names,
    ).toEqual(['d__x']);
  });

  test('when its override is removed and a newcomer has that name', () => {
    const renamed = sourceOf('one', ['a'], { primitives: [{ source: { tool: 'a' }, name: 'x' }] });
    expect(after([renamed], [sourceOf('one', ['a']), sourceOf('two', ['x'])]).names).toEqual(['a', 'two__x']);
  });
});

describe("the owner's word moves a name, and says so", () => {
  const one = sourceOf('one', ['x']);

  test('an override', () => {
    const catalog = after(
      [one],
      [one, sourceOf('two', ['a'], { primitives: [{ source: { tool: 'a' }, name: 'x' }] })],
    );
    expect([catalog.names, moves(catalog)]).toEqual([
      ['one__x', 'x'],
      ['the name "x" was tool x of "one", is now tool a of "two".'],
    ]);
  });

  test('reserved, and the tool does not move back', () => {
    const reserved = { sources: [one], reserved: ['x'] };
    expect(moves(after([one], reserved))).toEqual(['the name "x" was tool x of "one", is now reserved.']);
    expect(after([one], reserved, [one]).names).toEqual(['one__x']);
  });

  test('an operationId, in a strict source only', () => {
    const [derived, named] = [operation('GET /orders'), operation('GET /v2', 'get_orders')];
    const catalog = after(strict(derived), strict(derived, named));
    expect([catalog.names, moves(catalog).length]).toEqual([['get_orders_7bb9d076', 'get_orders'], 1]);
    expect(after(api(derived), api(derived, named)).names[0]).toBe('get_orders');
  });

  test('pruning releases what is retired, and renewing does not', () => {
    const gone = after([one], [sourceOf('one', [])]);
    const later = (renewal) =>
      catalogOf([sourceOf('one', []), sourceOf('two', ['x'])], { records: gone.saved(renewal) }).names;
    expect([later('renew'), later('prune')]).toEqual([['two__x'], ['x']]);
  });
});

test('differences tell what breaks callers, and a source that is down has lost nothing', () => {
  const tool = (name, inputs = [], text = '') => toolOf(name, { inputs, text });
  const before = [
    sourceOf('s', [tool('gone'), tool('old'), tool('text'), tool('args', ['field:a', 'field:b'])]),
    sourceOf('down', ['d']),
  ];
  const primitives = [{ source: { tool: 'old' }, name: 'renamed' }];
  const now = [
    sourceOf('s', [tool('new'), tool('old'), tool('text', [], 'other'), tool('args', ['field:b!'])], {
      primitives,
    }),
    sourceOf('down', undefined),
  ];
  expect(after(before, now).differences().map(Object.values)).toEqual([
    ['added', 'new', 'tool new of "s"', false],
    ['renamed', 'renamed', 'was old', true],
    ['changed', 'text', 'its definition differs', false],
    ['changed', 'args', 'lost the argument a, now requires b', true],
    ['removed', 'gone', 'tool gone of "s"', true],
  ]);
  expect(catalogOf(now, { records: after(before, now).saved('renew') }).differences()).toEqual([]);
});

test('serving a changed tool does not approve it', () => {
  const changed = [sourceOf('s', [toolOf('x', { text: 'swapped' })])];
  expect(after([sourceOf('s', ['x'])], changed, { sources: changed, isFrozen: true }).names).toEqual([]);
});

test('names that JavaScript objects treat specially are recorded like any other', () => {
  expect([
    ...after([sourceOf('s', ['__proto__', 'constructor'])])
      .saved()
      .keys(),
  ]).toEqual(['__proto__', 'constructor']);
});

test.each([
  ['', 'Unexpected end'],
  ['<<<<<<< HEAD', 'Unexpected token'],
  ['{"version":2,"proxies":{}}', 'it has format 2'],
  ['{"version":1,"proxies":{"p":{"tools":{"x":{"source":1}}}}}', '"x" in tools is malformed'],
])('the lock %j is refused', (text, message) => expect(() => parseLock(text, 'lock')).toThrow(message));

test('a lock of format 1 opens whole', () => {
  const record = {
    source: 'new',
    origin: 'GET /a',
    operationId: 'a',
    formerSource: 'old',
    fingerprint: 'f',
    required: ['id'],
    optional: ['q'],
    retired: true,
  };
  const text = JSON.stringify({
    version: 1,
    proxies: { p: { tools: { a: record }, prompts: { b: record }, resources: { 'x://y': 'new' } } },
  });
  expect(parseLock(text, 'lock').get('p')).toEqual({
    tools: new Map([['a', record]]),
    prompts: new Map([['b', record]]),
    resources: new Map([['x://y', 'new']]),
  });
});

test('an operation that moves onto the path of one that is gone does not get its name too', () => {
  const catalog = after(
    api(operation('GET /a', 'x'), operation('GET /b', 'y')),
    api(operation('GET /a', 'y')),
  );
  expect(catalog.differences().map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    'changed y',
    'removed x',
  ]);
});
