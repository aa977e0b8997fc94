import { hash } from 'node:crypto';
import type { SourceTool } from '../model/source.ts';

export const STRICT_LENGTH = 128;
const SUFFIX = /_[\da-f]{8}(?:_\d+)?$/;

export const isStrictName = (name: string): boolean => /^[\w.-]{1,128}$/.test(name);

/** What every model provider accepts. */
export const isPortableName = (name: string, limit: number): boolean =>
  name.length <= limit && /^[\w-]+$/.test(name);

/** Each run of illegal characters becomes one `_`, and none at the ends. */
export const joinLegal = (text: string, illegal: RegExp): string =>
  text.split(illegal).filter(Boolean).join('_');

/** A portable spelling, or nothing if no letter or digit is left. */
export function repair(name: string): string | undefined {
  const repaired = joinLegal(name, /[^\w-]+/);
  return /[a-z\d]/i.test(repaired) ? repaired : undefined;
}

export const derive = ({ route }: SourceTool): string =>
  route
    ? joinLegal(`${route.method} ${route.path}`.toLowerCase().replaceAll(/[{}]/g, ''), /[^a-z\d]+/)
    : 'tool';

/** Tyk's hash for an operation, and its like for any other tool. */
export function hashOf(source: string, { route, standsFor, original }: SourceTool): string {
  const path = route?.path
    .replaceAll(/[{}]/g, '')
    .replace(/^\/+/, '')
    .replace(/(?<!\/)\/+$/, '');
  return hash(
    'sha1',
    route ? `${route.method} ${path}` : `${source} ${standsFor?.id ?? original}`,
    'hex',
  ).slice(0, 8);
}

/** The first free one of `stem`, `stem_HASH`, `stem_HASH_0`, `stem_HASH_1` and so on, each cut to fit. */
export function firstFree(
  stem: string,
  hashed: () => string,
  limit: number,
  taken: { has(name: string): boolean },
): string {
  if (stem.length <= limit && !taken.has(stem)) return stem;
  const mark = `_${hashed()}`;
  for (let count = -1; ; count++) {
    const suffix = count < 0 ? mark : `${mark}_${count}`;
    const name = stem.slice(0, limit - suffix.length) + suffix;
    if (!taken.has(name)) return name;
  }
}

/** Whether `firstFree` could have made this name from this stem. */
export function stemsFrom(name: string, stem: string, limit: number): boolean {
  if (name.length > limit) return false;
  const suffix = SUFFIX.exec(name)?.[0];
  return name === stem || (suffix !== undefined && name === stem.slice(0, limit - suffix.length) + suffix);
}

export const prefixOf = (source: string, separator: string): string =>
  (repair(source) ?? 'source') + separator;

export const prefixed = (source: string, separator: string, name: string): string =>
  prefixOf(source, separator) + name;

/** How messages refer to a tool. */
export const labelOf = ({ route, original, standsFor }: SourceTool): string =>
  route
    ? `${route.method} ${route.path}`
    : standsFor
      ? `${standsFor.kind.slice(0, -1)} ${standsFor.id}`
      : `tool ${original}`;
