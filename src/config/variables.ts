import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import type * as z from 'zod';
import { type Diagnostic, type Place, within } from '../model/diagnostic.ts';
import { isObject } from '../model/json.ts';
import { dotted, error, failed, type Outcome } from './outcome.ts';
import { validate } from './schema/validate.ts';

/** A copy of a value with each text replaced, except within the objects that `keep` picks. */
export function mapTexts(
  value: unknown,
  at: Place,
  replace: (text: string, at: Place) => string,
  keep: (value: object) => boolean = () => false,
): unknown {
  if (typeof value === 'string') return replace(value, at);
  if (Array.isArray(value))
    return value.map((item, index) => mapTexts(item, within(at, index), replace, keep));
  if (!isObject(value) || keep(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapTexts(item, within(at, key), replace, keep)]),
  );
}

/** Not `process.env[name]` alone, which has a `constructor`. */
export const fromEnvironment = (name: string): string | undefined =>
  Object.hasOwn(process.env, name) ? process.env[name] : undefined;

const VARIABLE = /\$(\$)?\{(?:([a-z]+):(?!-))?([A-Za-z_][\w.-]*|\/)(?::-([^{}]*))?\}/g;

/** Data as it must be written for none of its text to be taken for a variable. */
export const withoutVariables = (data: unknown): unknown =>
  mapTexts(data, { file: '' }, (text) => text.replaceAll(VARIABLE, (whole) => `$${whole}`));

/** Fills in `${NAME}`, `${NAME:-default}` and the variables of editors. `$${NAME}` stands for itself, less one `$`. */
function fillVariables(
  data: unknown,
  at: Place,
  workspace: string,
  keep?: (value: object) => boolean,
): { data: unknown; unset: Diagnostic[] } {
  const editors = new Map([
    ['workspaceFolder', workspace],
    ['workspaceRoot', workspace],
    ['workspaceFolderBasename', basename(workspace)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  const unset: Diagnostic[] = [];
  const fill = (text: string, place: Place): string =>
    text.replaceAll(
      VARIABLE,
      (whole, escape: unknown, space: string | undefined, name: string, fallback?: string) => {
        if (escape) return whole.slice(1);
        const isOurs = space === undefined || space === 'env';
        const value = isOurs ? ((space ? undefined : editors.get(name)) ?? fromEnvironment(name)) : undefined;
        const filled = fallback === undefined ? value : value || fallback;
        if (filled !== undefined) return filled;
        const [what, hint] = isOurs
          ? [`${name}, which is not set`, `Set it, or give a default: \${${name}:-value}.`]
          : [
              `\${${space}:${name}}, which only an editor can fill in`,
              'Use an environment variable: ${NAME}.',
            ];
        unset.push(error('unset-variable', `${dotted(place)} needs the variable ${what}`, place, hint));
        return whole;
      },
    );
  return { data: mapTexts(data, at, fill, keep), unset };
}

/** Checks data with its variables filled in. An unset variable is its value's only fault. */
export function validateFilled<T>(
  schema: z.ZodType<T>,
  written: unknown,
  at: Place,
  workspace: string,
  keep?: (value: object) => boolean,
): Outcome<T> {
  const { data, unset } = fillVariables(written, at, workspace, keep);
  const checked = validate(schema, data, at);
  if (unset.length === 0) return checked;
  const unfilled = new Set(unset.map((each) => dotted(each.at!)));
  return failed(...unset, ...checked.diagnostics.filter((each) => !unfilled.has(dotted(each.at!))));
}
