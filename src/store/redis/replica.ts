import { randomUUID } from 'node:crypto';
import { loadError } from '../../model/diagnostic.ts';
import type { Connection } from './connection.ts';
import { FORMAT } from './scripts.ts';

/** A file or the lock. One without text has been deleted. */
export interface Entry {
  readonly revision: number;
  readonly text: string | undefined;
}

/** This node's copy of everything in Redis. Its methods must take turns. */
export interface Replica {
  readonly entries: ReadonlyMap<string, Entry>;
  readonly secret: string;
  /**
   * Makes both sides hold the newer revision of every entry, and gives the names that it fetched and restored.
   * So only what changed is transferred, and a Redis that has lost data gets it back.
   */
  sync(): Promise<{ fetched: string[]; restored: string[] }>;
  /** False if the mutex has passed from `holder` to another, or the entry is no longer at revision `expected`. */
  write(
    name: string,
    text: string | undefined,
    only: { holder?: string; expected?: number },
  ): Promise<boolean>;
}

const textArguments = (text: string | undefined): [number, string] => [
  Number(text !== undefined),
  text ?? '',
];

function revisionsOf(list: readonly string[]): Map<string, number> {
  const revisions = new Map<string, number>();
  for (let index = 0; index < list.length; index += 2)
    revisions.set(list[index] ?? '', Number(list[index + 1]));
  return revisions;
}

export function createReplica(connection: Connection, ownSecret: string): Replica {
  const entries = new Map<string, Entry>();
  let secret = ownSecret;
  let knownHead = '';

  async function restoreNewer(theirs: ReadonlyMap<string, number>): Promise<string[]> {
    const newer = [...entries].filter(([name, { revision }]) => revision > (theirs.get(name) ?? 0));
    const args = newer.flatMap(([name, { revision, text }]) => [name, revision, ...textArguments(text)]);
    if (newer.length > 0) await connection.run('restore', [randomUUID(), ...args]);
    return newer.map(([name]) => name);
  }

  async function fetchNewer(theirs: ReadonlyMap<string, number>): Promise<string[]> {
    const isNewer = (name: string, revision = 0): boolean => revision > (entries.get(name)?.revision ?? 0);
    const names = [...theirs.keys()].filter((name) => isNewer(name, theirs.get(name)));
    const replies = await Promise.all(
      names.map(async (name) => [name, ...(await connection.run('fetch', [name]))] as const),
    );
    for (const [name, revision, text] of replies) {
      if (isNewer(name, revision)) entries.set(name, { revision, text: text ?? undefined });
    }
    return names;
  }

  return {
    entries,
    get secret() {
      return secret;
    },
    async sync() {
      const survey = await connection.run('survey', [FORMAT, secret, knownHead, randomUUID()]);
      const [format, agreedSecret, head, revisions] = survey;
      if (format !== FORMAT) {
        throw loadError(
          'invalid-setting',
          `Redis at ${connection.address} holds data in format ${format}, and this Pegboard reads format ${FORMAT}`,
          { hint: 'Run the version that wrote it, or name another database in the URL.' },
        );
      }
      secret = agreedSecret;
      if (!revisions) return { fetched: [], restored: [] };
      const theirs = revisionsOf(revisions);
      const restored = await restoreNewer(theirs);
      const fetched = await fetchNewer(theirs);
      knownHead = head;
      return { fetched, restored };
    },
    async write(name, text, { holder = '', expected = '' }) {
      const revision = await connection.run('write', [
        randomUUID(),
        holder,
        expected,
        name,
        ...textArguments(text),
      ]);
      if (revision === 0) return false;
      entries.set(name, { revision, text });
      // A Redis that loses this very write is back at the known head.
      knownHead = '';
      return true;
    },
  };
}
