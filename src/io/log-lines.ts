import { disarm } from './disarm.ts';
import type { Fields, Log } from './log.ts';

export type Level = keyof Log;
export type LineFormat = (level: Level, message: string, fields?: Fields) => string;

let stampedAt = 0;
let stamp = '';

/** Formatting a date costs as much as the rest of a line, and a busy gateway logs many lines a millisecond. */
function timestamp(): string {
  const now = Date.now();
  if (now !== stampedAt) stamp = new Date((stampedAt = now)).toISOString();
  return stamp;
}

export const jsonLine: LineFormat = (level, message, fields) => {
  const rest = fields ? JSON.stringify(fields) : '{}';
  const head = `{"time":"${timestamp()}","level":"${level}","message":${JSON.stringify(message)}`;
  return rest.length > 2 ? `${head},${rest.slice(1)}\n` : `${head}}\n`;
};

const asWord = (text: string): string => disarm(/^[^\s"=]+$/.test(text) ? text : JSON.stringify(text));

const COLORS: Record<Level, number> = { info: 36, warn: 33, error: 31 };
const DIM = 2;

export function readableLines(hasColor: boolean): LineFormat {
  const paint = (color: number, text: string): string =>
    hasColor ? `\u001B[${color}m${text}\u001B[0m` : text;
  return (level, message, fields = {}) => {
    const time = paint(DIM, new Date().toTimeString().slice(0, 8));
    // Later lines are indented, so that none can pass for an entry of its own.
    const text = message.split(/\r?\n/).map(disarm).join('\n    ');
    const pairs = Object.entries(fields)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => ` ${paint(DIM, `${asWord(key)}=`)}${asWord(String(value))}`);
    return `${time} ${paint(COLORS[level], level.padEnd(5))} ${text}${pairs.join('')}\n`;
  };
}
