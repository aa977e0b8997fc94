import { MAX_URI_LENGTH } from '../model/limits.ts';

/** The characters at which each RFC 6570 operator's expansion must have ended. */
const STOPS = new Map([
  ['', '/?#'],
  ['+', ''],
  ['#', ''],
  ['.', '/?#'],
  ['/', '?#'],
  [';', '/?#'],
  ['?', '#'],
  ['&', '#'],
]);

/** Whether a template could expand to this URI. It tracks every position at once, so nothing backtracks. */
export function matchesTemplate(template: string, uri: string): boolean {
  if (uri.length > MAX_URI_LENGTH) return false;
  let reached = [0];
  for (const part of template.split(/(\{[^{}]*\})/)) {
    if (!part.startsWith('{')) {
      reached = reached.filter((at) => uri.startsWith(part, at)).map((at) => at + part.length);
      continue;
    }
    const operator = STOPS.has(part[1]!) ? part[1]! : '';
    const lead = operator === '+' ? '' : operator;
    const starts = new Set(reached);
    let isInside = false;
    reached = [];
    for (let at = 0; at <= uri.length; at++) {
      if (isInside || (lead !== '' && starts.has(at))) reached.push(at);
      isInside =
        (isInside || (starts.has(at) && uri.startsWith(lead, at))) &&
        !STOPS.get(operator)!.includes(uri[at] ?? '\0');
    }
  }
  return reached.includes(uri.length);
}
