import type { Writable } from 'node:stream';
import { MiB } from '../model/limits.ts';
import { once } from './lazy.ts';
import { jsonLine, readableLines, type Level, type LineFormat } from './log-lines.ts';
import type { Fields, Log } from './log.ts';

const BATCH_MS = 25;
const BATCH_LENGTH = 32_768;
/** What a reader may fall behind by. Past it lines are dropped, since a call must never wait for the log. */
const MAX_BACKLOG = 4 * MiB;
const MAX_TEXT_LENGTH = 8192;

const cut = (text: string): string =>
  text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;

const cutFields = (fields: Fields = {}): Fields =>
  Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [key, typeof value === 'string' ? cut(value) : value]),
  );

/** A log that writes `info` in batches, and anything graver at once. */
export function createLog(output: Writable, format: LineFormat): Log & { flush: () => void } {
  let batch = '';
  let lines = 0;
  let dropped = 0;
  let timer: NodeJS.Timeout | undefined;

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    if (output.writableLength > MAX_BACKLOG) dropped += lines;
    else if (batch || dropped) {
      const notice = dropped
        ? format('warn', 'log lines were dropped: the reader is too slow', { dropped })
        : '';
      output.write(notice + batch);
      dropped = 0;
    }
    batch = '';
    lines = 0;
  }

  const writer = (level: Level) => (message: string, fields?: Fields) => {
    const line = format(level, message, fields);
    batch += line.length > MAX_TEXT_LENGTH ? format(level, cut(message), cutFields(fields)) : line;
    lines++;
    if (level !== 'info' || batch.length > BATCH_LENGTH) flush();
    else timer ??= setTimeout(flush, BATCH_MS).unref();
  };

  // A reader that has gone is no reason to stop serving.
  output.on('error', () => {}).on('drain', flush);
  return { info: writer('info'), warn: writer('warn'), error: writer('error'), flush };
}

/** The log of this process: readable on a terminal, JSON lines elsewhere. */
export const createStderrLog: () => Log = once(() => {
  const { stderr } = process;
  const log = createLog(stderr, stderr.isTTY ? readableLines(stderr.hasColors()) : jsonLine);
  process.on('exit', log.flush);
  return log;
});
