import assert from 'node:assert/strict';
import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { documentOf } from '../api.mjs';
import { saved } from '../contenders.mjs';
import { newFolder, start } from '../processes.mjs';
import { heapCap, MiB, QUICK_MS, startFaulty, within } from './rig.mjs';

const CLI = join(import.meta.dirname, '../../dist/cli/main.js');

/** Runs `pegboard check` on the input that `prepare` gives, which must end with this code and these words. */
export const checking =
  (prepare, words, { code = 1, limitMs = QUICK_MS } = {}) =>
  async () => {
    const cwd = newFolder();
    const input = await prepare(cwd);
    const { child, exited, logPath } = start([heapCap(), CLI, 'check', input], { cwd });
    const took = await within(limitMs, () => exited);
    const output = readFileSync(logPath, 'utf8');
    assert.ok(
      child.exitCode === code && words.test(output),
      `exit ${child.exitCode}: ${output.slice(0, 400)}`,
    );
    return took;
  };

const file = (name, makeText) => (cwd) => {
  writeFileSync(join(cwd, name), makeText());
  return name;
};

function oversized(cwd) {
  truncateSync(saved('api.json', {}, cwd), 128 * MiB + 1);
  return 'api.json';
}

function aliasBomb() {
  const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n}, `.repeat(10)}]`);
  return `openapi: 3.0.3\nl0: &l0 [a]\n${levels.join('\n')}`;
}

function manyFiles(cwd) {
  const document = structuredClone(documentOf(1, 'http://api.invalid'));
  for (let n = 0; n < 10_100; n++)
    document.components.schemas.Order.properties[`p${n}`] = { $ref: saved(`${n}.json`, {}, cwd) };
  return saved('api.json', document, cwd);
}

const fetched = (fault) => async () => `${(await startFaulty()).origin}/${fault}`;
const TOO_DEEP = /deeper than 200|maxDepth/;

export const FILE_LIMITS = {
  'a file over 128 MiB': checking(oversized, /larger than 128 MiB/),
  '16 million levels of JSON': checking(
    file('api.json', () => '['.repeat(16e6) + ']'.repeat(16e6)),
    TOO_DEEP,
  ),
  '16 million open brackets': checking(
    file('api.json', () => '['.repeat(16e6)),
    TOO_DEEP,
  ),
  '16 million levels of YAML': checking(
    file('api.yaml', () => '- '.repeat(16e6)),
    TOO_DEEP,
  ),
  'aliases for a trillion values': checking(file('api.yaml', aliasBomb), /aliases expand/),
  'a document of 10,100 files': checking(manyFiles, /more than 10000 files/, { code: 0 }),
  'a URL that redirects for ever': checking(fetched('loop'), /answered 307/),
  'a URL without end': checking(fetched('endless'), /128 MiB/),
  'a URL with a gzip bomb': checking(fetched('bomb'), /128 MiB/),
  'a URL that hangs': checking(fetched('hang'), /30 s/, { limitMs: 30_000 + QUICK_MS }),
};
