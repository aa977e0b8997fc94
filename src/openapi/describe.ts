import { isIdempotent, isSafe } from '../model/http.ts';
import { asText } from '../model/json.ts';
import type { Hints } from '../model/tool.ts';
import type { Operation } from './model.ts';

const MAX_DESCRIPTION = 1024;

/** Cuts at the end of a sentence or a paragraph, or failing that, of a word. */
export function shorten(text: string, limit = MAX_DESCRIPTION): string {
  if (text.length <= limit) return text;
  const sentences = /^[^]{200,}(?:[.!?](?=\s)|。(?=[^])|\S(?=\n\n))/.exec(text.slice(0, limit + 1));
  if (sentences) return sentences[0];
  const words = /^[^]{200,}\S(?=\s)/.exec(text.slice(0, limit))?.[0];
  return `${words ?? text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function descriptionOf({ raw, method, path }: Operation): string {
  const summary = asText(raw.summary)?.trim() ?? '';
  const details = asText(raw.description)?.trim() ?? '';
  const text = details.startsWith(summary) ? details : `${summary}\n\n${details}`.trimEnd();
  return shorten(`${raw.deprecated === true ? 'Deprecated. ' : ''}${text || `${method} ${path}`}`);
}

export function hintsOf({ raw, method }: Operation): Hints {
  const isReadOnly = isSafe(method);
  const hints: Hints = {
    readOnlyHint: isReadOnly,
    destructiveHint: !isReadOnly,
    idempotentHint: isIdempotent(method),
    openWorldHint: !isReadOnly,
  };
  const title = asText(raw.summary)?.trim();
  if (title) hints.title = shorten(title);
  return hints;
}
