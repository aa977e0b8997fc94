import { blocksEverything, type Diagnostic, isError } from '../model/diagnostic.ts';
import type { Report } from '../model/gateway.ts';
import { quote } from '../model/quote.ts';
import { newIn } from './news.ts';

const proxiesIn = ({ config }: Report, files: ReadonlySet<string | undefined>): string[] =>
  config.definitions.filter(({ kind, name }) => kind === 'proxy' && files.has(name)).map(({ id }) => id);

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
