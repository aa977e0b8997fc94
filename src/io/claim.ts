import { randomBytes } from 'node:crypto';
import { existsSync, readlinkSync } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { digest } from './digest.ts';
import { once } from './lazy.ts';

// A claim is a file whose name ends in its maker's identity, so that others can clear it away after a crash.

/** How long a claim holds without being touched, where its maker cannot be seen from here. */
export const CLAIM_LEASE_MS = 10_000;

const CLAIM = /pegboard-([0-9a-f]{8})-(\d+)-[0-9a-f]{12}$/;
const PID_NAMESPACE = '/proc/self/ns/pid';

/** Containers may share a host name and a volume, yet not see each other's processes. */
const machine = once(() =>
  digest(hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : '')).slice(0, 8),
);

export const newClaim = (): string =>
  `pegboard-${machine()}-${process.pid}-${randomBytes(6).toString('hex')}`;

export const isClaim = (name: string): boolean => CLAIM.test(name);

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** Removes a claim whose process has ended or whose lease has run out. */
export async function clearIfAbandoned(path: string): Promise<void> {
  const [, madeOn, pid] = CLAIM.exec(path) ?? [];
  const isAbandoned =
    (madeOn === machine() && hasEnded(Number(pid))) ||
    (await stat(path).then(
      ({ mtimeMs }) => Date.now() - mtimeMs > CLAIM_LEASE_MS,
      () => false,
    ));
  if (isAbandoned) await rm(path, { force: true });
}
