import type { Profile } from './profile.ts';

/** For each tool, from 0 to 1: how likely the request is to need it. */
export type Chances = Map<Profile, number>;

/** Adds an independent reason to need a tool. No one reason is certain, so further ones still tell tools apart. */
export function raise(chances: Chances, tool: Profile, chance: number): void {
  chances.set(tool, 1 - (1 - (chances.get(tool) ?? 0)) * (1 - Math.min(chance, 0.95)));
}

export const bestOf = (scored: Iterable<[Profile, number]>, count?: number): [Profile, number][] =>
  [...scored].sort((a, b) => b[1] - a[1]).slice(0, count);
