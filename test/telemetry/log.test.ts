import { spawnSync } from 'node:child_process';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { jsonLine, readableLines } from '../../src/io/log-lines.ts';
import { createLog } from '../../src/io/stderr-log.ts';

const HOSTILE = 'a\n{"level":"error"}\r\u001B[2J\u009B\u202E"\\';
const parseLines = (text) =>
  String(text)
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test("a JSON line is one line that gives a user's text back", () => {
  expect(parseLines(jsonLine('warn', HOSTILE, { tool: HOSTILE, absent: undefined }))).toEqual([
    { time: expect.stringMatching(/^\d{4}-.*Z$/), level: 'warn', message: HOSTILE, tool: HOSTILE },
  ]);
  expect(Object.keys(JSON.parse(jsonLine('info', 'bare', {})))).toEqual(['time', 'level', 'message']);
});

test("a readable line lets no user's text steer the terminal or pose as an entry", () => {
  const format = readableLines(false);
  expect(format('info', 'call', { tool: 'a', caller: 'b c', status: 200, absent: undefined })).toMatch(
    /^\d\d:\d\d:\d\d info {2}call tool=a caller="b c" status=200\n$/,
  );
  const [first, ...rest] = format('warn', HOSTILE, { tool: HOSTILE }).trimEnd().split('\n');
  expect(first + rest.join('')).toMatch(/^[ -~]+$/);
  expect(rest).toEqual([expect.stringMatching(/^ {4}/)]);
});

test('lines go out in order and in batches, a warning at once, and long texts cut', async () => {
  const output = new PassThrough();
  const writes = [];
  output.on('data', (chunk) => writes.push(parseLines(chunk).map(({ message }) => message)));
  const log = createLog(output, jsonLine);
  log.info('one');
  log.warn('two');
  log.info('three');
  log.info('x'.repeat(1_000_000));
  await expect
    .poll(() => writes)
    .toEqual([
      ['one', 'two'],
      ['three', `${'x'.repeat(8192)}…`],
    ]);
});

test('a stalled reader costs bounded memory, and is told how many lines it lost', async () => {
  const output = new PassThrough();
  const log = createLog(output, jsonLine);
  for (let index = 0; index < 20_000; index++) log.info('x'.repeat(1000));
  log.flush();
  expect(output.writableLength).toBeLessThan(5 * 2 ** 20);
  let text = '';
  output.on('data', (chunk) => (text += chunk));
  await expect.poll(() => text.includes('dropped')).toBe(true);
  const lines = parseLines(text);
  expect(lines.length - 1 + lines.at(-1).dropped).toBe(20_000);
});

test.each(['', 'process.exit(3)'])('the last lines are written when the process ends by "%s"', (ending) => {
  const module = new URL('../../src/io/stderr-log.ts', import.meta.url).href;
  const script = `import { createStderrLog } from '${module}'; createStderrLog().info('last'); ${ending}`;
  const { stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script]);
  expect(parseLines(stderr)).toMatchObject([{ message: 'last' }]);
});
