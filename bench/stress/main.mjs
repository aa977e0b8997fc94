// Puts Pegboard under strain on loopback: `npm run stress -- --help`.
import { availableParallelism, loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Argument, program } from 'commander';
import { stopAll } from '../processes.mjs';
import { CLIENT_LIMITS } from './client-limits.mjs';
import { FILE_LIMITS } from './file-limits.mjs';
import { LIFECYCLE } from './lifecycle.mjs';
import { ranOutOfHeap } from './rig.mjs';
import { SLOW_CLIENTS } from './slow-clients.mjs';
import { UPSTREAM_FAULTS } from './upstream-faults.mjs';
import { UPSTREAM_LIMITS } from './upstream-limits.mjs';
import { VOLUME } from './volume.mjs';

/** Each scenario has checks by title. A check gives its figures as text, or throws. */
const SCENARIOS = {
  ...VOLUME,
  ...SLOW_CLIENTS,
  ...UPSTREAM_FAULTS,
  ...LIFECYCLE,
  'file-limits': FILE_LIMITS,
  'client-limits': CLIENT_LIMITS,
  'upstream-limits': UPSTREAM_LIMITS,
};
const CHECK_SECONDS = 600;

program
  .name('npm run stress --')
  .description('Prints a line for each check, and exits with 1 if one fails.')
  .addArgument(new Argument('[scenarios...]', 'all by default').choices(Object.keys(SCENARIOS)))
  .option('--grep <text>', 'only the checks whose title has this text', '')
  .parse();
if (process.platform !== 'linux') program.error('Memory is read from /proc, so this needs Linux.');

async function overdue() {
  await sleep(CHECK_SECONDS * 1000, undefined, { ref: false });
  throw new Error(`it did not end within ${CHECK_SECONDS} s`);
}

const checks = (program.args.length > 0 ? program.args : Object.keys(SCENARIOS))
  .flatMap((scenario) =>
    Object.entries(SCENARIOS[scenario]).map(([title, run]) => ({ scenario, title, run })),
  )
  .filter(({ title }) => title.includes(program.opts().grep));
if (checks.length === 0) program.error('No check has that in its title.');

// A check that has failed leaves requests behind, which fail in turn when its processes end.
process.on('unhandledRejection', () => {});

let failures = 0;
for (const { scenario, title, run } of checks) {
  const outcome = await Promise.race([run(), overdue()]).catch((error) => error);
  await stopAll();
  const fault = ranOutOfHeap() ? 'the gateway ran out of heap' : outcome.message?.slice(0, 1000);
  if (fault !== undefined) failures++;
  console.log(`${fault === undefined ? 'pass' : 'FAIL'}  ${scenario}: ${title}: ${fault ?? outcome}`);
}
const load = `${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores`;
console.log(`${checks.length - failures} of ${checks.length} checks passed, at a load average of ${load}.`);
process.exit(failures > 0 ? 1 : 0);
