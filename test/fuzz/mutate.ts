import { dump } from 'js-yaml';

/** Mulberry32. */
export function createRandom(seed) {
  function next() {
    seed = (seed + 0x6d2b79f5) | 0;
    let bits = Math.imul(seed ^ (seed >>> 15), seed | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }
  const below = (count) => Math.floor(next() * count);
  return { below, chance: (share) => next() < share, pick: (items) => items[below(items.length)] };
}

/** Stands for a number that JavaScript cannot hold, until the text is written. */
const numeral = (digits) => `numeral:${digits}:`;
const NUMERAL = /["']numeral:([-\de.]+):["']/g;
const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, {});

const KEYS = ['__proto__', 'constructor', 'toString', 'valueOf', 'toJSON', 'then', 'length', '', '0', '$ref'];
const TEXTS = [
  ...KEYS,
  ...'\ud800|a\udc00b|\0| |a\r\nb: c|é😀|\u2028|%|%zz|{|{a}{a}|/{a|..|#|#/|#/%|(|[|*|\\|$&'.split('|'),
  ...'${|${UNSET}|${A:-}|env://|tyk://|tyk://%/mcp|http://|http://[|http://%/|file:|(a+)+$'.split('|'),
  'x'.repeat(3000),
];
const VALUES = [
  ...['0', '-1', '0.5', '2147483648', '9007199254740992', '1e21', '1e308', '5e-324'].map(numeral),
  ...['1e999', '-1e999', '-0', '9007199254740993', `-${'9'.repeat(30)}`, '9'.repeat(500)].map(numeral),
  ...JSON.parse('[null, true, false, [], {}, [null], [[]], [{}], [1, "a"], {"a": null}]'),
  { toString: null, valueOf: null },
  [{ toString: 1 }],
  JSON.parse('{"__proto__": {"polluted": true}}'),
  nested(180, (inner) => [inner]),
  nested(80, (inner) => ({ allOf: [inner] })),
  nested(250, (inner) => ({ items: inner })),
];
const TOKENS = [
  ...String.raw`{ } [ ] , : " ' \ // /* # - ? | > &a *a <<: !!binary !!set ! --- % \ud800 \u0000`.split(' '),
  ...'\n|\r|\t| |\0|\ufeff|: &a |: *a\n|: &b [*b]\n|\n<<: 1\n|1e999|.nan'.split('|'),
];

const isBranch = (value) => typeof value === 'object' && value !== null;
const put = (holder, key, value) =>
  Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });

/** Every place in a value that holds another, with its JSON pointer. */
function placesIn(holder, above = '#', places = []) {
  for (const [key, value] of Object.entries(holder)) {
    const pointer = `${above}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
    places.push({ holder, key, value, pointer });
    if (isBranch(value) && pointer.length < 200) placesIn(value, pointer, places);
  }
  return places;
}

/** Gives a function that changes a copy of a value in a few places, also with keys and parts of the fixtures. */
export function createMutator(fixtures) {
  const parts = fixtures.flatMap((fixture) => placesIn(fixture));
  const partsByKey = new Map();
  for (const { key, value } of parts) partsByKey.set(key, [...(partsByKey.get(key) ?? []), value]);
  const keys = [...partsByKey.keys()];

  function changeOnce(root, { pick, chance, below }) {
    const places = placesIn(root);
    if (places.length === 0) return;
    const { holder, key, value, pointer } = pick(places);
    const odd = () => pick(chance(0.4) ? TEXTS : VALUES);
    const set = (next, at = key) => put(holder, at, structuredClone(next));
    const remove = () => (Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key]);
    const add = (name, next) => set(next, Array.isArray(holder) ? String(holder.length) : name);
    const [foreign, other] = [pick(keys), pick(places)];
    const ancestor = pointer.split('/').slice(0, 1 + below(pointer.split('/').length));
    pick([
      () => set(odd()),
      () => set(odd()),
      () => set(typeof value === 'string' ? value + pick(TEXTS) : [value]),
      () => set(pick(partsByKey.get(key) ?? VALUES)),
      () => set({ $ref: pick([pointer, other.pointer, ancestor.join('/')]) }),
      () => (set(other.value), put(other.holder, other.key, structuredClone(value))),
      remove,
      () => (remove(), add(pick(chance(0.5) ? TEXTS : keys), value)),
      () => add(pick(KEYS), chance(0.5) ? value : odd()),
      () => add(foreign, odd()),
      () => add(foreign, pick(partsByKey.get(foreign))),
    ])();
  }

  return (fixture, random) => {
    const copy = structuredClone(fixture);
    for (let left = random.pick([1, 1, 1, 2, 3, 6]); left > 0; left--) changeOnce(copy, random);
    return copy;
  };
}

export const asJson = (value) => JSON.stringify(value).replaceAll(NUMERAL, '$1');
export const asYaml = (value) => dump(value, { maxDepth: 5000 }).replaceAll(NUMERAL, '$1');

/** Cuts, repeats or inserts a few characters. */
export function mutateText(text, { pick, below }) {
  for (let left = 1 + below(3); left > 0; left--) {
    const at = below(text.length + 1);
    const [before, after] = [text.slice(0, at), text.slice(at)];
    text = pick([
      () => before,
      () => before + after.slice(1 + below(12)),
      () => before + after.slice(0, below(80)) + after,
      () => before + pick(TOKENS) + after,
      () => before + pick(TOKENS) + after.slice(1),
      () => before + pick(TOKENS).repeat(300) + after,
    ])();
  }
  return text;
}

/** Gives a function from a fixture to a text: mostly of a changed structure, else with a changed spelling. */
export function createWriter(fixtures) {
  const mutate = createMutator(fixtures);
  return (fixture, random, write = asJson) =>
    random.chance(0.85) ? write(mutate(fixture, random)) : mutateText(write(fixture), random);
}
