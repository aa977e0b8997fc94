import { UsageError } from '../../config/request.ts';
import { disarm } from '../../io/disarm.ts';
import { type Diagnostic, LoadError } from '../../model/diagnostic.ts';
import { type Flags, refuseErrors, withInputs } from '../open.ts';
import { shortPath } from '../print-diagnostics.ts';
import { differencesIn, printDifferences } from '../print-differences.ts';
import { count, print, styleFor } from '../style.ts';

export function run(inputs: string[], flags: Flags & { prune?: boolean }): Promise<number> {
  if (flags.frozen) throw new UsageError('`pegboard lock` writes the lock, which --frozen forbids.');
  if (flags.prune && (flags.readOnly || flags.tag?.length))
    throw new UsageError(
      '--prune would release the names of the tools that --read-only or --tag hides. Leave those out.',
    );
  return withInputs(inputs, flags, {}, async (gateway) => {
    const { report } = gateway;
    const { config, diagnostics, ready, snapshots } = report;
    refuseErrors(report);
    const hint = 'The lock was left as it is. Bring the source up, or remove it from the configuration.';
    const outages = diagnostics
      .filter(({ code }) => code === 'source-down')
      .map((outage): Diagnostic => ({ ...outage, severity: 'error', hint }));
    if (outages.length > 0) throw new LoadError(outages);

    const differences = differencesIn(report).filter(
      ({ proxy }) => snapshots.get(proxy)!.lock.tools.size > 0,
    );
    const released = await gateway.renewLock(
      flags.prune ? 'prune' : 'renew',
      (id) => flags.prune === true && flags.proxy === undefined && !snapshots.has(id),
    );
    printDifferences(differences);
    const names = ready.reduce((sum, { tools, prompts }) => sum + tools.size + prompts.size, 0);
    const place = config.redis === undefined ? disarm(shortPath(config.lockPath ?? '')) : 'Redis';
    print(process.stdout, [
      ...released.map((name) => `  released  ${disarm(name)}`),
      `${styleFor(process.stdout).green('✓')} ${count(names, 'name')} recorded in ${place}.`,
    ]);
    return 0;
  });
}
