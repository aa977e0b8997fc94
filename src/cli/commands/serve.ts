import { openGateway } from '../../create-gateway.ts';
import type { RunningGateway } from '../../gateway/gateway.ts';
import { logCalls } from '../../gateway/telemetry/call-log.ts';
import { disarm } from '../../io/disarm.ts';
import { createStderrLog } from '../../io/stderr-log.ts';
import { LoadError, messageOf } from '../../model/diagnostic.ts';
import type { Report } from '../../model/gateway.ts';
import type { ListenOptions } from '../../model/listen.ts';
import { type Flags, onlyProxy, refuseErrors, requestOf } from '../open.ts';
import { printRemarks } from '../print-diagnostics.ts';
import { columns, count, print, styleFor } from '../style.ts';

type ServeFlags = Flags & ListenOptions & { stdio?: boolean };

function announce(gateway: RunningGateway, origin: string): void {
  const { bold, cyan, dim } = styleFor(process.stderr);
  const rows = [...gateway.proxies.values()].map(({ id, path, snapshot }) => [
    `  ${disarm(id)}`,
    origin + disarm(path),
    snapshot ? count(snapshot.tools.size, 'tool') : 'starting',
  ]);
  const admin = gateway.config.adminSecret === undefined ? [] : [['  console', `${origin}/console/`]];
  print(process.stderr, [
    '',
    ...columns([...rows, ...admin], [bold, cyan, dim]),
    '',
    `Pegboard is listening on ${origin}`,
  ]);
}

/** APIs that no proxy uses pass `check`, but give a server nothing to do. */
function refuseIdle({ config: { proxies, adminSecret, redis }, diagnostics }: Report): void {
  if (proxies.length > 0 || adminSecret !== undefined || redis !== undefined) return;
  const message = 'there is nothing to serve here: no input defines a proxy';
  throw new LoadError([...diagnostics, { severity: 'error', code: 'unknown-input', message }]);
}

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process without waiting. */
function whenInterrupted(): Promise<void> {
  let isStopping = false;
  return new Promise((resolve) => {
    function stop(): void {
      if (isStopping) process.exit(130);
      isStopping = true;
      resolve();
    }
    process.on('SIGINT', stop).on('SIGTERM', stop);
  });
}

/** Serves until it is told to stop. `greet` replaces the remarks that follow the start. */
export async function serve(
  inputs: readonly string[],
  flags: ServeFlags,
  greet?: (gateway: RunningGateway, origin: string) => void,
): Promise<number> {
  const log = createStderrLog();
  const setup = {
    log,
    lock: flags.frozen ? 'frozen' : 'record',
    watch: true,
    waitsForStore: !flags.stdio,
    proxy: flags.proxy,
    needsOneProxy: flags.stdio,
  } as const;
  const [assembly, stdio] = await Promise.all([
    openGateway(requestOf(inputs, flags), setup),
    flags.stdio ? import('../../server/stdio.ts') : undefined,
  ]);
  const { gateway } = assembly;
  const interrupted = whenInterrupted();
  let session: { done: Promise<void>; close(): Promise<void> } | undefined;
  process.on(
    'SIGHUP',
    () => void gateway.reload().catch((error: unknown) => log.error(`reloading failed: ${messageOf(error)}`)),
  );
  try {
    refuseErrors(gateway.report);
    refuseIdle(gateway.report);
    logCalls(gateway, log);
    session = stdio?.serveStdio(onlyProxy(gateway), process.stdin, process.stdout, log);
    const origin = session ? '' : await assembly.listen(flags);
    if (!session && !greet) announce(gateway, origin);
    const stopped = Promise.race([interrupted, session?.done ?? interrupted]);
    const report = await Promise.race([gateway.started(), stopped]);
    if (report) refuseErrors(report);
    if (report) await (greet ? greet(gateway, origin) : printRemarks(report.diagnostics));
    await stopped;
    return 0;
  } finally {
    await session?.close();
    await assembly.close();
    if (session) process.stdin.destroy();
  }
}

export const run = (inputs: string[], flags: ServeFlags): Promise<number> => serve(inputs, flags);
