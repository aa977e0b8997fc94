import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as CrossSpawn from 'cross-spawn';
import { lazy } from '../../../io/lazy.ts';
import type { StdioUpstream } from '../../../model/upstream.ts';

// It finds `npx.cmd` for `npx` on Windows.
const crossSpawn = lazy<typeof CrossSpawn>('cross-spawn');

const IS_WINDOWS = process.platform === 'win32';
const INHERITED = (
  IS_WINDOWS
    ? 'APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE'
    : 'HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER'
).split(' ');

const EXIT_GRACE_MS = 500;
const KILL_GRACE_MS = 2000;

/** Waits for its stdin to end, which it does when the gateway dies in any way, and then ends the group `$0`. */
const GUARD = `read _; kill -s TERM -- -$0 && sleep ${KILL_GRACE_MS / 1000} && kill -s KILL -- -$0`;

export interface Child {
  readonly process: ChildProcessWithoutNullStreams;
  /** Closes its stdin, then signals its process group, then kills what is left. */
  readonly stop: () => Promise<void>;
}

/** Says whether anyone was there to get the signal. Signal 0 only asks. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

async function waitWhile(condition: () => boolean, ms: number): Promise<void> {
  const end = performance.now() + ms;
  while (condition() && performance.now() < end) await sleep(10);
}

const startHelper = (command: string, args: string[]): ChildProcess =>
  spawn(command, args, { stdio: ['pipe', 'ignore', 'ignore'], detached: !IS_WINDOWS }).on('error', () => {});

/** Starts a server as the leader of its own process group, since `npx` and the like leave the work to a grandchild. */
export function startChild({ command, args, env, cwd }: StdioUpstream): Child {
  const inherited = INHERITED.map((name) => [name, process.env[name]] as const);
  const child = crossSpawn().spawn(command, args, {
    cwd,
    env: Object.fromEntries([...inherited, ...env]),
    detached: !IS_WINDOWS,
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  const { pid } = child;
  const guard = pid && !IS_WINDOWS ? startHelper('/bin/sh', ['-c', GUARD, String(pid)]) : undefined;
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;

  async function stop(): Promise<void> {
    if (!pid) return;
    child.stdin.end();
    await waitWhile(isRunning, EXIT_GRACE_MS);
    if (IS_WINDOWS && isRunning()) startHelper('taskkill', ['/pid', String(pid), '/t', '/f']);
    if (!IS_WINDOWS && signalGroup(pid, 'SIGTERM')) {
      await waitWhile(() => signalGroup(pid, 0), KILL_GRACE_MS);
      signalGroup(pid, 'SIGKILL');
    }
    guard?.kill('SIGKILL');
    // A process that left the group may still hold the pipes.
    for (const pipe of child.stdio) pipe?.destroy();
  }

  return { process: child, stop };
}
