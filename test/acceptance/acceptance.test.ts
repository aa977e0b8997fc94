import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { CLI } from '../support/cli.ts';
import { runCase } from './case.mjs';

const cases = new URL('cases/', import.meta.url);

describe.each(readdirSync(cases))('%s', (group) => {
  test.concurrent.each(readdirSync(new URL(group, cases)))('%s', (file) =>
    runCase(JSON.parse(readFileSync(new URL(`${group}/${file}`, cases), 'utf8')), [process.execPath, CLI]),
  );
});
