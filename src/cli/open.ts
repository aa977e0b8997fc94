import { constants } from 'node:os';
import type { ConfigRequest } from '../config/request.ts';
import { openGateway, type Assembly, type Setup } from '../create-gateway.ts';
import type { RunningGateway } from '../gateway/gateway.ts';
import { ownerOf } from '../gateway/owner.ts';
import type { ServedProxy } from '../gateway/served-proxy.ts';
import { disarm } from '../io/disarm.ts';
import { SILENT } from '../io/log.ts';
import { isBlocking, LoadError } from '../model/diagnostic.ts';
import type { Report } from '../model/gateway.ts';
import { printRemarks } from './print-diagnostics.ts';
import { print } from './style.ts';

/** The options of every command that takes inputs. */
export interface Flags {
  proxy?: string;
  baseUrl?: string;
  header?: string[];
  tag?: string[];
  readOnly?: boolean;
  strict?: boolean;
  search?: boolean;
  frozen?: boolean;
  lock?: string;
}

export function requestOf(
  inputs: readonly string[],
  { baseUrl, header, tag, readOnly, strict, search, lock }: Flags,
): ConfigRequest {
  return { inputs, baseUrl, headers: header, tags: tag, readOnly, strict, search, lock };
}

/** Opens the inputs for a command that runs once, and ends every child process however the command ends. */
export async function withInputs(
  inputs: readonly string[],
  flags: Flags,
  setup: Partial<Setup>,
  work: (gateway: RunningGateway) => Promise<number>,
): Promise<number> {
  let assembly: Assembly | undefined;
  // What goes wrong during the start is in the diagnostics.
  let log = SILENT;
  const interrupt = (signal: NodeJS.Signals) =>
    void Promise.resolve(assembly?.close()).then(() => process.exit(128 + constants.signals[signal]));
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    assembly = await openGateway(requestOf(inputs, flags), {
      log: { ...SILENT, warn: (message) => log.warn(message) },
      lock: flags.frozen ? 'frozen' : 'read',
      watch: false,
      proxy: flags.proxy,
      ...setup,
    });
    await assembly.gateway.started();
    log = { ...SILENT, warn: (message) => print(process.stderr, [disarm(message)]) };
    return await work(assembly.gateway);
  } finally {
    await assembly?.close();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

export function refuseErrors({ diagnostics }: Report): void {
  if (diagnostics.some(isBlocking)) throw new LoadError(diagnostics);
}

export const onlyProxy = (gateway: RunningGateway): ServedProxy => [...gateway.proxies.values()][0]!;

/** The same, for a command that uses the tools of one proxy. */
export const withGateway = (
  inputs: readonly string[],
  flags: Flags,
  work: (owner: ReturnType<typeof ownerOf>, proxy: ServedProxy) => Promise<number>,
): Promise<number> =>
  withInputs(inputs, flags, { needsOneProxy: true }, async (gateway) => {
    refuseErrors(gateway.report);
    await printRemarks(gateway.report.diagnostics.filter(({ severity }) => severity !== 'note'));
    return work(ownerOf(onlyProxy(gateway)), onlyProxy(gateway));
  });
