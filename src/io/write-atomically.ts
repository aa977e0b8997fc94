import type { Stats } from 'node:fs';
import { open, readdir, readlink, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { clearIfAbandoned, isClaim, newClaim } from './claim.ts';
import { isMissing } from './stat.ts';

const ignore = (): undefined => undefined;

/** The file behind any symbolic links, which need not exist yet. */
async function realFileOf(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (!isMissing(error)) throw error;
    const link = await readlink(path).catch(ignore);
    return link === undefined ? path : realFileOf(resolve(await realpath(dirname(path)), link));
  }
}

async function writeDraft(path: string, text: string, mode?: number, old?: Stats): Promise<void> {
  const file = await open(path, 'wx', mode);
  try {
    // Only root may give a file away, and only root would otherwise lock its owner out.
    if (old) await file.chown(old.uid, old.gid).catch(ignore);
    if (mode !== undefined) await file.chmod(mode);
    await file.writeFile(text);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Makes a rename or a deletion outlast a power cut. Some systems cannot, and the change is made either way. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder).catch(ignore);
  await handle?.sync().catch(ignore);
  await handle?.close();
}

async function clearDrafts(folder: string): Promise<void> {
  const drafts = (await readdir(folder)).filter(isClaim);
  await Promise.all(drafts.map((name) => clearIfAbandoned(join(folder, name))));
}

/**
 * Replaces a file so that a reader, or a crash, sees the old text or the new and nothing between.
 * Without `mode`, a file keeps the one that it has. The folder must exist.
 */
export async function writeAtomically(path: string, text: string, mode?: number): Promise<void> {
  const target = await realFileOf(path);
  const folder = dirname(target);
  const draft = join(folder, `.${newClaim()}`);
  const old = await stat(target).catch(ignore);
  await clearDrafts(folder).catch(ignore);
  try {
    await writeDraft(draft, text, mode ?? (old && old.mode & 0o777), old);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(ignore);
    throw error;
  }
  await syncFolder(folder);
}
