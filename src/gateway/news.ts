import type { Log } from '../io/log.ts';
import { type Diagnostic, isBlocking, isError } from '../model/diagnostic.ts';
import type { Report } from '../model/gateway.ts';

const MAX_LOGGED = 20;

const keyOf = ({ code, proxy, subject, message, at }: Diagnostic): string =>
  JSON.stringify([code, proxy, subject, message, at?.file]);

/** The diagnostics that a report did not have yet. */
export function newIn(after: readonly Diagnostic[], before: Report): Diagnostic[] {
  const known = new Set(before.diagnostics.filter(({ severity }) => severity !== 'note').map(keyOf));
  return after.filter((diagnostic) => !known.has(keyOf(diagnostic)));
}

/** Logs what has gone wrong since the last report. A source logs its own outages. */
export async function logNews(before: Report, after: Report, log: Log): Promise<void> {
  const news = newIn(
    after.diagnostics.filter(({ severity, code }) => severity !== 'note' && code !== 'source-down'),
    before,
  );
  if (news.length === 0) return;
  const { locate } = await import('../config/places/locate.ts');
  const shown = [...news.filter(isError), ...news.filter((found) => !isError(found))].slice(0, MAX_LOGGED);
  for (const { severity, message, hint, code, proxy, subject, at } of locate(shown)) {
    log[severity === 'error' ? 'error' : 'warn'](message, {
      code,
      proxy,
      subject,
      file: at?.file,
      line: at?.line,
      hint,
    });
  }
  if (news.length > shown.length) log.warn(`${news.length - shown.length} more: run \`pegboard check\``);
  if (news.some(isBlocking)) log.warn('the last good catalog stays in service until that is mended');
}
