import { mkdir, readdir, rm, rmdir, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CLAIM_LEASE_MS, clearIfAbandoned, isClaim, newClaim } from '../io/claim.ts';
import { isMissing } from '../io/stat.ts';
import { contend } from './turns.ts';

/**
 * Takes a mutex between processes, and gives the way to release it.
 *
 * Each contender puts a claim into the folder `path` and then looks: whoever is alone holds the mutex. No two claims
 * share a name, so clearing a dead holder's can never remove a living one's, as it can with a single lock file.
 */
export async function takeFileMutex(path: string): Promise<() => Promise<void>> {
  const name = newClaim();
  const claim = join(path, name);

  async function withdraw(): Promise<void> {
    // A claim that cannot be removed runs out, and a folder that is not empty is a rival's to remove.
    await rm(claim, { force: true }).catch(() => {});
    await rmdir(path).catch(() => {});
  }

  async function attempt(): Promise<boolean> {
    await mkdir(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
    try {
      await writeFile(claim, '');
    } catch (error) {
      if (isMissing(error)) return false; // The last holder has just removed the folder.
      throw error;
    }
    const rivals = (await readdir(path)).filter((other) => other !== name && isClaim(other));
    if (rivals.length === 0) return true;
    await rm(claim);
    await Promise.all(rivals.map((rival) => clearIfAbandoned(join(path, rival))));
    return false;
  }

  await contend(attempt).catch(async (error: unknown) => {
    await withdraw();
    throw error;
  });
  const renew = (): void => void utimes(claim, new Date(), new Date()).catch(() => {});
  const renewal = setInterval(renew, CLAIM_LEASE_MS / 10).unref();
  return () => {
    clearInterval(renewal);
    return withdraw();
  };
}
