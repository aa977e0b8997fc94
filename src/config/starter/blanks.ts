import { isSecretName } from '../../model/credentials.ts';
import { asText, type Json, type JsonObject, mapValues } from '../../model/json.ts';
import { fromEnvironment } from '../variables.ts';

/** Puts variables in the place of one source's secrets. A secret is known by the name that it is given under. */
export interface Blanks {
  /** A variable that is blank until it is set, named after the source and these words. */
  blank(...words: string[]): string;
  inValues(values: JsonObject): JsonObject;
  inUrl(url: string): string;
  inArgs(args: readonly Json[]): Json[];
  /** For the variables that only an editor could fill in, or that are not set. */
  inVariables(text: string): string;
}

const shouted = (words: string): string =>
  words
    .toUpperCase()
    .replaceAll(/[^A-Z\d]+/g, '_')
    .replaceAll(/^_|_$/g, '');

/** Adds each variable that it makes to `made`. */
export function blanksFor(source: string, made: Set<string>): Blanks {
  function variable(name: string): string {
    made.add(name);
    return `\${${name}:-}`;
  }
  function blank(...words: string[]): string {
    const [prefix, name] = [shouted(source), shouted(words.join(' '))];
    return variable((name.startsWith(`${prefix}_`) ? name : `${prefix}_${name}`).replace(/^(?=\d)/, '_'));
  }
  const hide = (name: string, value: string): string =>
    isSecretName(name) && !value.includes('${')
      ? (/^(?:Bearer|Basic|token) /i.exec(value)?.[0] ?? '') + blank(name)
      : inUrl(value);

  const inUrl = (url: string): string =>
    url
      .replaceAll(/(?<=[?&])([^=&#?]+)=(?!\$\{)[^&#]+/g, (pair, name: string) =>
        isSecretName(name) ? `${name}=${blank(name)}` : pair,
      )
      .replace(
        /^(\w[\w+]*:\/\/[^:/@]*:)(?!\$\{)[^/@]+@/,
        (_, start: string) => `${start}${blank('password')}@`,
      );

  function inArg(arg: Json, index: number, args: readonly Json[]): Json {
    if (typeof arg !== 'string') return arg;
    const [start, name] = /^([\w-]+)(?:=|: ?)(?!\/\/)/.exec(arg) ?? [];
    if (start && name && isSecretName(name)) return start + hide(name, arg.slice(start.length));
    const option = asText(args[index - 1]) ?? '';
    return /^--[\w-]+$/.test(option) && !arg.startsWith('-') ? hide(option, arg) : inUrl(arg);
  }

  return {
    blank,
    inUrl,
    inArgs: (args) => args.map(inArg),
    inValues: (values) =>
      mapValues(values, (value, name) => (typeof value === 'string' ? hide(name, value) : value)),
    inVariables: (text) =>
      text
        .replaceAll(/\$\{input:([\w.-]+)\}/g, (_, name: string) => blank(name))
        .replaceAll(/\$\{(?:env:)?([A-Z_][A-Z\d_]*)\}/g, (same, name: string) =>
          fromEnvironment(name) === undefined ? variable(name) : same,
        ),
  };
}
