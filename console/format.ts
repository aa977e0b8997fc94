export const formatNumber = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: 1 });

export const plural = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

export const formatDuration = (ms: number): string =>
  ms < 1000 ? `${formatNumber(ms)} ms` : `${formatNumber(ms / 1000)} s`;

export const formatTime = (time: number): string => new Date(time).toLocaleTimeString('en-GB');

export const formatJson = (value: unknown): string => JSON.stringify(value, null, 2);

/** Indents JSON text. Parsing it would round integers beyond 2^53, so such a text is left as it is. */
export function indented(text: string): string {
  try {
    return /[:,[]\s*-?\d{16}|^\d{16}/.test(text) ? text : formatJson(JSON.parse(text));
  } catch {
    return text;
  }
}
