import { styleText } from 'node:util';

type Format = Parameters<typeof styleText>[0];

/** Colours for one stream. They show only on a terminal, and honour NO_COLOR. */
export function styleFor(stream: NodeJS.WriteStream) {
  const paint = (format: Format) => (text: string) =>
    stream.isTTY && stream.hasColors() ? styleText(format, text) : text;
  return {
    bold: paint('bold'),
    dim: paint('dim'),
    red: paint('red'),
    yellow: paint('yellow'),
    green: paint('green'),
    cyan: paint('cyan'),
  };
}

export type Style = ReturnType<typeof styleFor>;

// Not toLocaleString, whose first use loads ICU data for 20 ms.
export const digits = (value: number): string => `${value}`.replaceAll(/\B(?=(?:\d{3})+$)/g, ',');

export const count = (value: number, noun: string, plural = `${noun}s`): string =>
  `${digits(value)} ${value === 1 ? noun : plural}`;

const MAX_COLUMN = 56;

/** Lines up rows. `paints` colours each column after it is padded. One long cell does not widen its whole column. */
export function columns(
  rows: readonly (readonly string[])[],
  paints: readonly ((text: string) => string)[] = [],
): string[] {
  const widths = (rows[0] ?? []).map((_, index) =>
    rows.reduce(
      (width, { [index]: cell = '' }) => (cell.length > MAX_COLUMN ? width : Math.max(width, cell.length)),
      0,
    ),
  );
  return rows.map((row) => {
    const last = row.findLastIndex(Boolean);
    return row
      .slice(0, last + 1)
      .map((cell, index) => (paints[index] ?? String)(index < last ? cell.padEnd(widths[index]!) : cell))
      .join('  ');
  });
}

export function print(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  if (lines.length > 0) stream.write(`${lines.join('\n')}\n`);
}
