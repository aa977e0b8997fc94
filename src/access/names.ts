import { unescape } from 'node:querystring';
import { memoize, once } from '../io/lazy.ts';
import { compileLinear } from '../io/linear-pattern.ts';
import type { NameRule } from '../model/access.ts';
import type { Subject } from '../model/call.ts';

const SPECIAL = /[\\.+*?()|[\]{}^$]/;
const CLIMBS = /(?:^|[/\\:=])\.\.(?:$|[/\\?#;])/;

/** Matches a whole name in linear time. A pattern that does not compile gives `ifBroken`. */
function matcherOf(pattern: string, ifBroken: boolean): (name: string) => boolean {
  if (!SPECIAL.test(pattern)) return (name) => name === pattern;
  const compiled = once(() => compileLinear(pattern, 're2'));
  // A URI such as `report://q?year=2026` is meant as it is written.
  return (name) => name === pattern || (compiled()?.matches(name) ?? ifBroken);
}

/** Every name by which a restriction catches a subject. Clients write URIs, and servers read many spellings as one. */
export const spellingsOf = memoize(({ kind, name, plainName }: Subject): string[] => {
  const names = [name, plainName];
  if (kind !== 'resources') return [...new Set(names)];
  const resolved = [...names, ...names.map((uri) => unescape(uri))].flatMap((uri) =>
    URL.canParse(uri) ? [uri, unescape(new URL(uri).href)] : [uri],
  );
  return [...new Set(resolved.flatMap((uri) => [uri, uri.split(/[?#]/, 1)[0] ?? uri]))];
});

export interface NameTest {
  isBlocked(name: string): boolean;
  /** `counts` may set patterns aside. */
  isAllowed(name: string, counts?: (pattern: string) => boolean): boolean;
  readonly isAllowList: boolean;
}

export function compileRule({ allowed, blocked }: NameRule): NameTest {
  const allowing = allowed.map((pattern) => ({ pattern, matches: matcherOf(pattern, false) }));
  const blocking = blocked.map((pattern) => matcherOf(pattern, true));
  return {
    isAllowList: allowed.length > 0,
    isBlocked: (name) => blocking.some((matches) => matches(name)),
    isAllowed: (name, counts = () => true) =>
      allowed.length === 0 || allowing.some(({ pattern, matches }) => counts(pattern) && matches(name)),
  };
}

/**
 * A collision must never widen access. So a block follows a subject under its new name, and an allowance does not:
 * `search` does not allow `notes__search`, and `notes.*` does not come to allow `wipe` when it turns into `notes__wipe`.
 * `separator` is absent where every name has its prefix anyway.
 */
export function passes(test: NameTest, subject: Subject, separator: string | undefined): boolean {
  const { kind, name, plainName } = subject;
  const spellings = spellingsOf(subject);
  if (spellings.some((spelling) => test.isBlocked(spelling))) return false;
  if (!test.isAllowList) return true;
  if (!test.isAllowed(name)) return false;
  // `file:///public/../secret` matches `file:///public/.*`. URL parsers drop tabs and line breaks.
  if (kind === 'resources')
    return !spellings.some((uri) => CLIMBS.test(uri.replaceAll(/[\t\n\r]/g, '').trim()));
  if (separator === undefined || test.isAllowed(plainName)) return true;
  return test.isAllowed(name, (pattern) => pattern === name || pattern.includes(separator));
}
