import { unescape } from 'node:querystring';
import { memoize, once } from '../io/lazy.ts';
import { compileLinear } from '../io/linear-pattern.ts';
import type { NameRule, RuleKind } from '../model/access.ts';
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
const spellingsOf = memoize(({ kind, name, plainName }: Subject): string[] => {
  const names = [name, plainName];
  if (kind !== 'resources') return [...new Set(names)];
  const resolved = [...names, ...names.map((uri) => unescape(uri))].flatMap((uri) =>
    URL.canParse(uri) ? [uri, unescape(new URL(uri).href)] : [uri],
  );
  return [...new Set(resolved.flatMap((uri) => [uri, uri.split(/[?#]/, 1)[0] ?? uri]))];
});

/** `counts` may set patterns aside. */
type Matches = (name: string, counts?: (pattern: string) => boolean) => boolean;

export interface NameTest {
  readonly isBlocked: Matches;
  /** Absent where all that is not blocked is allowed. */
  readonly isAllowed: Matches | undefined;
}

function anyOf(patterns: readonly string[], ifBroken: boolean): Matches {
  const matchers = patterns.map((pattern) => ({ pattern, matches: matcherOf(pattern, ifBroken) }));
  return (name, counts = () => true) =>
    matchers.some(({ pattern, matches }) => counts(pattern) && matches(name));
}

export const compileRule = ({ allowed, blocked }: NameRule): NameTest => ({
  isBlocked: anyOf(blocked, true),
  isAllowed: allowed && anyOf(allowed, false),
});

/**
 * Whether a restriction catches a subject. One that is written for `notes__wipe` holds too while that tool is plain
 * `wipe`, as when its rival was down at the first start.
 */
function catches(matches: Matches, subject: Subject): boolean {
  const { prefix, plainName } = subject;
  if (spellingsOf(subject).some((spelling) => matches(spelling))) return true;
  return prefix !== undefined && matches(prefix + plainName, (pattern) => pattern.startsWith(prefix));
}

/** Whether a guard or a limit, named exactly or with a `*` at the end, is about this subject. */
export const isAbout = ({ kind, name }: { kind: RuleKind; name: string }, subject: Subject): boolean =>
  kind === subject.kind &&
  catches(
    (spelling, counts = () => true) =>
      counts(name) && (name.endsWith('*') ? spelling.startsWith(name.slice(0, -1)) : spelling === name),
    subject,
  );

/**
 * A collision must never widen access. So a block follows a subject under its new name, and an allowance does not:
 * `search` does not allow `notes__search`, and `notes.*` does not come to allow `wipe` when it turns into `notes__wipe`.
 * `separator` is absent where every name has its prefix anyway.
 */
export function passes(test: NameTest, subject: Subject, separator: string | undefined): boolean {
  const { kind, name, plainName } = subject;
  if (catches(test.isBlocked, subject)) return false;
  if (!test.isAllowed) return true;
  if (!test.isAllowed(name)) return false;
  // `file:///public/../secret` matches `file:///public/.*`. URL parsers drop tabs and line breaks.
  if (kind === 'resources')
    return !spellingsOf(subject).some((uri) => CLIMBS.test(uri.replaceAll(/[\t\n\r]/g, '').trim()));
  if (separator === undefined || test.isAllowed(plainName)) return true;
  return test.isAllowed(name, (pattern) => pattern === name || pattern.includes(separator));
}
