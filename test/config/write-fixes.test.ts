import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { writeFixes } from '../../src/config/fix/write-fixes.ts';
import { parseData } from '../../src/io/parse.ts';
import { folderWith, writeFiles } from '../support/cli.ts';

const RENAME = { source: { method: 'GET', path: '/a/{id}' }, name: 'get_a' };
const PARAMETER = { source: { operationId: 'put' }, parameters: [{ param: 'id', name: 'path_id' }] };

async function fixed(name, text, primitives, { folder = folderWith(), path = ['x', 'primitives'] } = {}) {
  writeFiles(folder, { [name]: text });
  const file = join(folder, name);
  const diagnostics = primitives.map((primitive) => ({ fix: { primitive, list: { file, path } } }));
  await writeFixes([...diagnostics, { fix: { primitive: RENAME } }, {}]);
  expect(await writeFixes(diagnostics)).toEqual([]);
  return readFileSync(file, 'utf8');
}

const YAML = [
  `# Head
x:
    primitives:
    -   source: {method: get, path: "/a/{id}"}   # first
        name: "bad name" # why

    # second
    -   source:
          operationId: put
        description: |
          Two
          lines

# Tail
y:   [1,2]`,
  `# Head
x:
    primitives:
    -   source: {method: get, path: "/a/{id}"}   # first
        name: get_a # why

    # second
    -   source:
          operationId: put
        description: |
          Two
          lines
        parameters:
          - { param: id, name: path_id }
    - source: { tool: t }
      name: "true"

# Tail
y:   [1,2]`,
];

const JSONC = [
  `{
\t// Head
\t"x": {
\t\t"primitives": [
\t\t\t{ "source": { "operationId": "put" }, "parameters": [{ "param": "id", "description": "Kept" }] } // why
\t\t]
\t},
\t"big": 12345678901234567890, "y": 1.0
}
`,
  `{
\t// Head
\t"x": {
\t\t"primitives": [
\t\t\t{ "source": { "operationId": "put" }, "parameters": [{ "param": "id", "description": "Kept", "name": "path_id" }] }, // why
\t\t\t{
\t\t\t\t"source": {
\t\t\t\t\t"tool": "t"
\t\t\t\t},
\t\t\t\t"name": "true"
\t\t\t}
\t\t]
\t},
\t"big": 12345678901234567890, "y": 1.0
}
`,
];

const THIRD = { source: { tool: 't' }, name: 'true' };
const onWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

test.each([
  ['a.yaml', YAML, [RENAME, PARAMETER, THIRD]],
  ['a.json', JSONC, [PARAMETER, THIRD]],
])('merges into %s and keeps every other byte', async (name, [before, after], fixes) => {
  expect(await fixed(name, before, fixes)).toBe(after);
  expect(await fixed(name, onWindows(before), fixes)).toBe(onWindows(after));
});

test.each([
  'a: 1 # note',
  'a: 1 # note\n...\n',
  '---\nx: # note\nb: 1\n',
  'x: {} # note\n',
  'x:\n  primitives: # note\n  b: 1\n',
  'x:\n  primitives: [] # note\n',
  'x:\n  primitives: ~ # note\n',
  'x:\n  primitives:\n    [] # note\n',
  'x:\n  primitives:\n    # note\n',
  'x: { primitives: } # note\n',
  'x: { a: 1, } # note\n',
  'x:\n  primitives: [\n    # note\n    ]\n',
  'base: &base { primitives: [] } # note\nx: *base\n',
  'base: &base { primitives: [] } # note\nx:\n  <<: *base\n',
  '{ a: 1, # note\n  b: 2\n}\n',
  '{"a":1}/* note */',
  '{\n  "x": { "primitives": [ /* note */ ] },\n}',
  '{\n  "x": { "primitives": null } // note\n}',
  '{\n  "a": 1, // note, too\n}',
])('makes the list in %j', async (text) => {
  const name = text.includes('#') ? 'a.yaml' : 'a.json';
  const after = await fixed(name, text, [RENAME, PARAMETER]);
  expect(parseData(after, name).x.primitives).toEqual([RENAME, PARAMETER]);
  expect(after).toMatch(/[#*/] note/);
});

test('writes nothing where an anchor would carry the fix elsewhere', async () => {
  const text = 'x:\n  primitives: &shared\n    - source: { tool: a }\ny:\n  primitives: *shared\n';
  const folder = folderWith();
  await expect(fixed('a.yaml', text, [RENAME], { folder })).rejects.toThrow(
    'without changing something else',
  );
  expect(readFileSync(join(folder, 'a.yaml'), 'utf8')).toBe(text);
});

test('any text survives, in any style of file', async () => {
  const folder = folderWith();
  const text = fc.string({ unit: fc.constantFrom(...Array.from('a1 #:,"\'{]*&|-\n\\é')), maxLength: 6 });
  const entries = fc.uniqueArray(fc.record({ source: fc.record({ tool: text }), name: text }), {
    selector: ({ source }) => source.tool,
    maxLength: 3,
  });
  const styles = [
    (data) => JSON.stringify(data),
    (data) => JSON.stringify(data, null, 4),
    (data) => stringify(data),
    (data) => stringify(data, { indent: 4, indentSeq: false }),
    (data) => stringify(data, { collectionStyle: 'flow', lineWidth: 20, defaultStringType: 'QUOTE_DOUBLE' }),
  ];
  await fc.assert(
    fc.asyncProperty(entries, entries, fc.constantFrom(...styles), async (old, fixes, style) => {
      const before = style({ x: { primitives: old }, y: 1 });
      fc.pre(isDeepStrictEqual(parse(before).x.primitives, structuredClone(old)));
      const after = await fixed('a.yaml', before, fixes, { folder });
      const primitives = [...new Map([...old, ...fixes].map((each) => [each.source.tool, each])).values()];
      expect(parse(after)).toEqual({ x: { primitives }, y: 1 });
    }),
    { seed: 1, numRuns: 200 },
  );
});
