import { isAbsolute, relative } from 'node:path';
import { disarm } from '../io/disarm.ts';
import type { Diagnostic, Place } from '../model/diagnostic.ts';
import { isList, isObject, type Json } from '../model/json.ts';
import { count, digits, print, type Style, styleFor } from './style.ts';

/** Up to this many of a kind are shown in full. A larger group gets one in full and a line each for a few more. */
const IN_FULL = 4;
const IN_BRIEF = 12;

export function shortPath(file: string): string {
  const near = isAbsolute(file) ? relative('.', file) || '.' : file;
  return near.startsWith('../..') ? file : near;
}

const placeOf = (at: Place | undefined): string =>
  at ? disarm(shortPath(at.file)) + (at.line ? `:${at.line}` : '') : '';

/** YAML's flow style, with quotes wherever a bare word could be misread. */
function flow(value: Json | undefined): string {
  if (isList(value)) return `[${value.map(flow).join(', ')}]`;
  if (isObject(value)) return `{ ${membersOf(value).join(', ')} }`;
  return typeof value === 'string' && /^(?!(?:true|false|null)$)[a-z_][\w./-]*$/i.test(value)
    ? value
    : JSON.stringify(value);
}

const membersOf = (object: Record<string, Json | undefined>): string[] =>
  Object.entries(object).flatMap(([key, value]) => (value === undefined ? [] : [`${key}: ${flow(value)}`]));

function fixOf({ fix }: Diagnostic): string[] {
  if (!fix) return [];
  const { primitive, list } = fix;
  const lead = list
    ? `Add this under ${list.path?.join('.')} in ${shortPath(list.file)}, or run \`pegboard check --fix\`:`
    : 'This override resolves it:';
  const lines = /\.json$/i.test(list?.file ?? '')
    ? [JSON.stringify(primitive)]
    : membersOf(primitive).map((line, index) => (index === 0 ? '- ' : '  ') + line);
  return [lead, ...lines.map((line) => `  ${line}`)];
}

function inFull(diagnostic: Diagnostic, style: Style): string[] {
  const { severity, code, at, proxy, subject, message, hint } = diagnostic;
  const paint = { error: style.red, warning: style.yellow, note: style.cyan }[severity];
  const about = [proxy !== undefined && proxy !== 'default' && `proxy ${JSON.stringify(proxy)}`, subject]
    .filter(Boolean)
    .join(', ');
  const head = [`${paint(style.bold(severity))} ${paint(code)}`, placeOf(at), style.dim(disarm(about))]
    .filter(Boolean)
    .join('  ');
  const body = [message, hint ?? [], fixOf(diagnostic)].flat().flatMap((text) => text.split('\n'));
  return [head, ...body.map((line) => `  ${disarm(line)}`)];
}

function inGroup([first, ...rest]: readonly Diagnostic[], style: Style, more: number): string[] {
  const shown = rest.slice(0, IN_BRIEF).map(({ at, message, subject }) => {
    const brief = [message.replace(/(?<="): .*/s, ''), subject && `(${subject})`].filter(Boolean).join(' ');
    return `    ${style.dim(placeOf(at))}  ${disarm(brief)}`;
  });
  const left =
    more > shown.length
      ? [`    … and ${digits(more - shown.length)} more; \`pegboard check --json\` lists every one.`]
      : [];
  return [...inFull(first!, style), `  ${style.bold(`${digits(more)} more like it:`)}`, ...shown, ...left];
}

/** The same fault reaches every proxy that shares a source, and is told once. */
export const distinct = (diagnostics: readonly Diagnostic[]): Diagnostic[] =>
  [
    ...Map.groupBy(diagnostics, ({ message, subject, at, fix }) =>
      JSON.stringify([message, subject, at, fix?.list]),
    ).values(),
  ].map(([first]) => first!);

/** Prints warnings and then errors, like ones grouped, so that the worst is at the bottom of the screen. */
export async function printDiagnostics(
  diagnostics: readonly Diagnostic[],
  stream: NodeJS.WriteStream,
): Promise<void> {
  const style = styleFor(stream);
  for (const severity of ['note', 'warning', 'error']) {
    const own = distinct(
      diagnostics.filter(
        (diagnostic) => diagnostic.severity === severity && diagnostic.code !== 'repaired-name',
      ),
    );
    for (const group of Map.groupBy(own, ({ code }) => code).values()) {
      const some = group.slice(0, IN_BRIEF + 1);
      const located = severity === 'note' ? some : (await import('../config/places/locate.ts')).locate(some);
      const blocks =
        group.length > IN_FULL
          ? [inGroup(located, style, group.length - 1)]
          : located.map((one) => inFull(one, style));
      print(
        stream,
        blocks.flatMap((block) => [...block, '']),
      );
    }
  }
}

export const repairsIn = (diagnostics: readonly Diagnostic[]): Diagnostic[] =>
  diagnostics.filter(({ code }) => code === 'repaired-name');

/** What a command that is not `check` says on stderr: the repaired names in one line, and all else as `check` does. */
export async function printRemarks(diagnostics: readonly Diagnostic[]): Promise<void> {
  await printDiagnostics(diagnostics, process.stderr);
  const repairs = repairsIn(diagnostics).length;
  const line = `${count(repairs, 'name was', 'names were')} adjusted to be legal and unique; \`pegboard check\` lists ${repairs === 1 ? 'it' : 'them'}.`;
  if (repairs > 0) print(process.stderr, [styleFor(process.stderr).dim(line)]);
}
