import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeAtomically } from '../../src/io/write-atomically.ts';
import { createLocalCounters } from '../../src/store/local-counters.ts';
import { folderWith } from '../support/cli.ts';
import { open, withCode } from './support.ts';

const modeOf = (path) => statSync(path).mode & 0o777;
const FOREIGN_CLAIM = 'pegboard-00000000-1-000000000000';

describe('writeAtomically', () => {
  test('keeps the mode of a file, unless one is given', async () => {
    const path = join(folderWith({ a: 'old' }), 'a');
    chmodSync(path, 0o664);
    await writeAtomically(path, 'new');
    expect([readFileSync(path, 'utf8'), modeOf(path)]).toEqual(['new', 0o664]);
    await writeAtomically(path, 'secret', 0o600);
    expect(modeOf(path)).toBe(0o600);
  });

  test.each(['real/present', 'real/absent'])('writes through a link to %s', async (target) => {
    const folder = folderWith({ 'real/present': 'old' });
    symlinkSync(target, join(folder, 'link'));
    await writeAtomically(join(folder, 'link'), 'new');
    expect(lstatSync(join(folder, 'link')).isSymbolicLink()).toBe(true);
    expect(readFileSync(join(folder, target), 'utf8')).toBe('new');
  });

  test('refuses a loop of links', async () => {
    const path = join(folderWith(), 'loop');
    symlinkSync('loop', path);
    await expect(writeAtomically(path, '')).rejects.toThrow('ELOOP');
  });

  test('leaves nothing behind when it fails', async () => {
    const folder = folderWith({ 'taken/file': '' });
    await expect(writeAtomically(join(folder, 'taken'), 'text')).rejects.toThrow('EISDIR');
    expect(readdirSync(folder)).toEqual(['taken']);
  });

  test("clears another machine's draft only once it is old", async () => {
    const draft = `.${FOREIGN_CLAIM}`;
    const folder = folderWith({ [draft]: 'half' });
    await writeAtomically(join(folder, 'a'), '');
    expect(readdirSync(folder).sort()).toEqual([draft, 'a']);
    utimesSync(join(folder, draft), 0, 0);
    await writeAtomically(join(folder, 'a'), '');
    expect(readdirSync(folder)).toEqual(['a']);
  });
});

describe('the file store', () => {
  test('takes over a mutex whose lease has run out, and leaves no litter', async () => {
    const folder = folderWith({ [`.pegboard.mutex/${FOREIGN_CLAIM}`]: '' });
    utimesSync(join(folder, '.pegboard.mutex', FOREIGN_CLAIM), 0, 0);
    const store = await open({ folder, lockPath: join(folder, 'pegboard.lock') });
    await store.exclusively(() => Promise.all([store.write('a.json', '{}'), store.updateLock(() => '{}')]));
    expect(readdirSync(folder).sort()).toEqual(['a.json', 'pegboard.lock']);
  });

  test('without a folder, refuses saves and holds the lock in memory', async () => {
    const store = await open({});
    await expect(store.exclusively(() => store.write('a.json', '{}'))).rejects.toThrow('no folder');
    await store.updateLock(() => 'names');
    expect(await store.readLock()).toBe('names');
  });

  test("makes the lock's folder, or says that it cannot", async () => {
    const folder = folderWith({ file: '' });
    await (await open({ lockPath: join(folder, 'state/locks/a.lock') })).updateLock(() => 'names');
    expect(readFileSync(join(folder, 'state/locks/a.lock'), 'utf8')).toBe('names');
    const blocked = await open({ lockPath: join(folder, 'file/a.lock') });
    await blocked.updateLock(() => undefined);
    await expect(blocked.updateLock(() => 'names')).rejects.toMatchObject(withCode('unwritable-store'));
  });

  test('has a secret of its own', async () => {
    expect((await open({})).secret).not.toBe((await open({})).secret);
  });
});

test('full local counters forget short windows before quotas', () => {
  const counters = createLocalCounters(100);
  const quota = [{ key: 'quota', rate: 1, per: 86_400 }];
  const limit = (index) => [{ key: `caller ${index}`, rate: 1, per: 600 }];
  counters.take(quota);
  for (let index = 0; index < 1000; index++) counters.take(limit(index));
  expect(counters.take(quota)).toBeGreaterThan(0);
  expect(counters.take(limit(999))).toBeGreaterThan(0);
  expect(counters.take(limit(0))).toBe(0);
});
