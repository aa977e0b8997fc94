import * as z from 'zod';
import { type Diagnostic, type Place, within } from '../../model/diagnostic.ts';
import { didYouMean, nearest } from '../../model/nearest.ts';
import { quote } from '../../model/quote.ts';
import { dotted, error, MAX_FAULTS, type Outcome } from '../outcome.ts';

// No message here quotes a value, since any value may be a secret.

/** An object without unknown keys. The issue of one carries the known keys as its message. */
export const closed = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : undefined),
  });

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys',
  record: 'a map of keys',
};

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is missing';
  if (issue.code === 'invalid_type') {
    const isUnquoted = issue.expected === 'string' && ['number', 'boolean'].includes(typeof issue.input);
    return `must be ${TYPES[issue.expected] ?? issue.expected}${isUnquoted ? '; put it in quotes' : ''}`;
  }
  if (issue.code === 'invalid_value') return `must be one of: ${issue.values.map(String).join(', ')}`;
  if (issue.code === 'too_big') return `must be at most ${issue.maximum}`;
  if (issue.code !== 'too_small') return 'is not valid';
  if (issue.origin !== 'number') return 'must not be empty';
  return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
}

/** Makes the diagnostic for a key that a schema does not know. */
export type OnUnknown = (key: string, known: readonly string[], at: Place) => Diagnostic;

export const unknownKey: OnUnknown = (key, known, at) => {
  const meant = didYouMean(key, known);
  const hint = meant || `The keys here are: ${known.join(', ')}.`;
  // In `auth: { s3cr3t }`, and with a space missing after the colon, the secret has become a key.
  const holdsSecrets = at.path?.some((step) => ['auth', 'admin', 'keys'].includes(String(step)));
  if (/[:=]/.test(key) || (holdsSecrets && !meant && !/^[A-Za-z_]{1,16}$/.test(key)))
    return error('unknown-key', `${dotted(at)} has an unknown key`, at, hint);
  return error(
    'unknown-key',
    `unknown key ${quote(key)}${at.path?.length ? ` in ${dotted(at)}` : ''}`,
    within(at, key),
    hint,
  );
};

/** Of a union's alternatives, the issues of the only one that takes this type of value. */
function flatten(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const isOtherType = ({ code, path }: z.core.$ZodIssue): boolean =>
    path.length === 0 && (code === 'invalid_type' || code === 'invalid_value');
  const [only, ...more] = issue.errors.filter((issues) => !issues.some(isOtherType));
  if (!only || more.length > 0) return [issue];
  return only.flatMap((inner) => flatten({ ...inner, path: [...issue.path, ...inner.path] }));
}

export function validate<T>(
  schema: z.ZodType<T>,
  data: unknown,
  at: Place,
  onUnknown = unknownKey,
): Outcome<T> {
  const result = schema.safeParse(data, { error: describe });
  if (result.success) return { value: result.data, diagnostics: [] };
  const issues = result.error.issues.slice(0, MAX_FAULTS).flatMap(flatten);
  const misspelt = new Set<string>();
  const found = issues.flatMap((issue): Diagnostic[] => {
    const place = within(at, ...(issue.path as (string | number)[]));
    if (issue.code === 'invalid_key') {
      const parent = { ...place, path: place.path?.slice(0, -1) };
      return [error('invalid-setting', `a key of ${dotted(parent)} ${issue.issues[0]?.message}`, parent)];
    }
    if (issue.code !== 'unrecognized_keys')
      return [error('invalid-setting', `${dotted(place) || 'the file'} ${issue.message}`, place)];
    const known = issue.message.split(' ').filter(Boolean);
    const keys = issue.keys.slice(0, MAX_FAULTS);
    for (const key of keys) misspelt.add(dotted(within(place, nearest(key, known) ?? key)));
    return keys.map((key) => onUnknown(key, known, place));
  });
  // A key that was misspelt is also missing, which would say the same twice.
  const isEcho = (each: Diagnostic): boolean =>
    each.code === 'invalid-setting' && misspelt.has(dotted(each.at!));
  return { diagnostics: found.filter((each) => !isEcho(each)).slice(0, MAX_FAULTS) };
}
