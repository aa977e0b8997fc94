// Measures Pegboard beside its peers: `npm run bench -- --help`.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { dirname, join } from 'node:path';
import { Argument, InvalidArgumentError, program } from 'commander';
import { versionAt, VERSIONS } from './install.mjs';
import { stopAll } from './processes.mjs';
import { hottestIn } from './profile.mjs';
import { judge, tableOf } from './report.mjs';
import { CALL_ROWS } from './rows/calls.mjs';
import { LOADING_ROWS } from './rows/loading.mjs';

const ROWS = { ...CALL_ROWS, ...LOADING_ROWS };
const RESULTS = join(import.meta.dirname, '.results');
const FULL = { warm: 10, seconds: 2, rounds: 3, calls: 1_000_000 };
const QUICK = { warm: 1, seconds: 1, rounds: 1, calls: 20_000 };

function positive(text) {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}

program
  .name('npm run bench --')
  .description(
    'Exits with 1 if a contender fails or answers wrongly. A missed target only shows in the table.',
  )
  .addArgument(new Argument('[rows...]', 'the rows to run, all by default').choices(Object.keys(ROWS)))
  .option('--quick', 'a short run that tries the harness, and whose figures mean little')
  .option('--warm <seconds>', `the warm-up of each contender (${FULL.warm})`, positive)
  .option('--seconds <seconds>', `the length of a round (${FULL.seconds})`, positive)
  .option('--rounds <count>', `the rounds of which the median is taken (${FULL.rounds})`, positive)
  .option('--calls <count>', `the calls of the memory row (${FULL.calls})`, positive)
  .option('--without-peers', 'run only Pegboard')
  .option('--profile', 'run only Pegboard, under the CPU profiler, and print where its time goes')
  .option('--out <file>', 'where to save the figures', join(RESULTS, 'results.json'))
  .parse();
if (process.platform !== 'linux')
  program.error('The benchmark reads CPU time from /proc, so it needs Linux.');

const { quick, profile, withoutPeers, out, ...lengths } = program.opts();
const settings = { ...(quick ? QUICK : FULL), ...lengths, withoutPeers: withoutPeers ?? profile };

async function runRow(row) {
  const folder = profile && join(RESULTS, 'profiles', row);
  if (folder) rmSync(folder, { recursive: true, force: true });
  const measured = await ROWS[row]({ ...settings, profile: folder }).finally(stopAll);
  const warmUp = row in CALL_ROWS ? settings.warm : 0;
  if (folder)
    console.error(`${hottestIn(folder, warmUp)}\nThe profiles, from start to exit, are in ${folder}`);
  return measured.map((figure) => ({ row, ...judge(figure) }));
}

const sdk = versionAt(join(import.meta.dirname, '../node_modules/@modelcontextprotocol/server'));
const figures = [];
const failures = [];
const results = {
  date: new Date().toISOString(),
  machine: {
    cpu: cpus()[0].model,
    cores: availableParallelism(),
    node: process.version,
    loadAtStart: loadavg()[0],
  },
  versions: { ...VERSIONS, '@modelcontextprotocol/server': sdk },
  settings: { ...settings, profile },
  figures,
  failures,
};

for (const row of program.args.length > 0 ? program.args : Object.keys(ROWS)) {
  console.error(`Running ${row}`);
  try {
    figures.push(...(await runRow(row)));
  } catch (error) {
    failures.push({ row, message: error.message });
  }
}

mkdirSync(dirname(out), { recursive: true });
writeFileSync(out, `${JSON.stringify(results, null, 2)}\n`);
console.log(
  `\n${tableOf(figures)}\n\nThe ratio is the best peer's figure over Pegboard's worst. Saved in ${out}`,
);
for (const { row, message } of failures) console.log(`FAILED ${row}: ${message}`);
process.exitCode = failures.length > 0 ? 1 : 0;
