import type { Log } from '../io/log.ts';
import { blocksEverything, type Diagnostic, isBlocking, isError } from '../model/diagnostic.ts';
import type { Report } from '../model/gateway.ts';
import { quote } from '../model/quote.ts';

const MAX_LOGGED = 20;

const keyOf = ({ code, proxy, subject, message, at }: Diagnostic): string =>
  JSON.stringify([code, proxy, subject, message, at?.file]);

const proxiesIn = ({ config }: Report, files: ReadonlySet<string | undefined>): string[] =>
  config.definitions.filter(({ kind, name }) => kind === 'proxy' && files.has(name)).map(({ id }) => id);

function newIn(after: readonly Diagnostic[], before: Report): Diagnostic[] {
  const known = new Set(before.diagnostics.filter(({ severity }) => severity !== 'note').map(keyOf));
  return after.filter((diagnostic) => !known.has(keyOf(diagnostic)));
}

/** A folder's bare documents stop counting once it holds a definition, which a save must not bring about. */
function displaced(before: Report, after: Report, saved: ReadonlySet<string | undefined>): Diagnostic[] {
  const named = new Set([
    ...after.snapshots.keys(),
    ...after.diagnostics.map(({ proxy }) => proxy),
    ...proxiesIn(before, saved),
  ]);
  return [...before.snapshots.keys()]
    .filter((id) => !named.has(id))
    .map((proxy) => ({
      severity: 'error',
      code: 'invalid-setting',
      message: `saving this would end the proxy ${quote(proxy)}, which is made of the folder's loose files.`,
      hint: 'Run `pegboard init .` in the folder first, so that a pegboard.yaml names them.',
      proxy,
    }));
}

/** The errors that refuse a save of these files: new ones, and old ones that would keep the save from being served. */
export function objections(before: Report, after: Report, names: Iterable<string>): Diagnostic[] {
  const saved = new Set<string | undefined>(names);
  const own = new Set<string | undefined>(proxiesIn(after, saved));
  const errors = after.diagnostics.filter(isError).concat(displaced(before, after, saved));
  const fresh = new Set(newIn(errors, before));
  return errors.filter((error) => fresh.has(error) || own.has(error.proxy) || blocksEverything(error));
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
  for (const { severity, message, hint, code, proxy, subject, at } of await locate(shown)) {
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
