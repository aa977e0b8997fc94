import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { digest } from '../../io/digest.ts';
import { stateFolder } from '../../io/state-folder.ts';
import { writeAtomically } from '../../io/write-atomically.ts';
import { takeFileMutex } from '../../store/file-mutex.ts';
import type { Token, TokenClient } from './token-endpoint.ts';

/** What `pegboard login` leaves behind: a token, and all that it takes to renew it. */
export interface StoredLogin {
  client: TokenClient;
  /** RFC 8707. */
  resource?: string;
  token: Token;
}

/** Named after the whole URL, so a source that is pointed elsewhere does not take its tokens along. */
export const loginPath = (url: string): string =>
  join(stateFolder(), 'logins', `${digest(new URL(url).href)}.json`);

/** A file that is missing or damaged is no login. */
export async function readLogin(path: string): Promise<StoredLogin | undefined> {
  try {
    const login = JSON.parse(await readFile(path, 'utf8')) as StoredLogin;
    return typeof login.token.value === 'string' && URL.canParse(login.client.tokenUrl) ? login : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Replaces a login while no other process does: a refresh token may be good for one use, and a second use may end the login.
 * `change` sees the latest one.
 */
export async function updateLogin<T extends StoredLogin | undefined>(
  path: string,
  change: (login: StoredLogin | undefined) => T | Promise<T>,
): Promise<T> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const release = await takeFileMutex(`${path}.lock`);
  try {
    const old = await readLogin(path);
    const login = await change(old);
    if (login && login !== old) await writeAtomically(path, JSON.stringify(login), 0o600);
    return login;
  } finally {
    await release();
  }
}
