// Runs the official conformance suite against Pegboard in front of the fixture. Needs a build.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { start, startFixture } from './start.mjs';

const SUITE = '@modelcontextprotocol/conformance';
const SUITE_VERSION = '0.2.0-alpha.12';

/** `named` are scenarios that the suite runs but leaves out of its score and its exit code. */
const CLIENTS = {
  legacy: { revision: '2025-11-25', total: 30, named: ['json-schema-2020-12', 'server-session-lifecycle'] },
  modern: {
    revision: '2026-07-28',
    total: 37,
    named: ['json-schema-2020-12', 'http-header-validation', 'http-custom-header-server-validation'],
  },
};

const folder = mkdtempSync(join(tmpdir(), 'pegboard-conformance-'));
const installed = (path) => join(folder, 'node_modules', SUITE, path);

/** The checks of each scenario that ran, by its name. */
async function runSuite(client, upstream) {
  const cwd = mkdtempSync(join(folder, 'run-'));
  const fixture = await startFixture(upstream);
  let gateway;
  try {
    writeFileSync(
      join(cwd, 'servers.json'),
      JSON.stringify({ mcpServers: { fixture: { url: fixture.url } } }),
    );
    const env = { ...process.env, NO_COLOR: '1', XDG_STATE_HOME: cwd };
    gateway = await start('../../dist/cli/main.js', ['serve', 'servers.json', '--port', '0'], { cwd, env });
    const args = [
      'server',
      '--url',
      gateway.url,
      '--requirements',
      CLIENTS[client].revision,
      '-o',
      'results',
    ];
    await once(
      spawn(process.execPath, [installed('dist/index.js'), ...args], { cwd, stdio: 'ignore' }),
      'close',
    );
  } finally {
    await gateway?.stop();
    await fixture.stop();
  }
  return new Map(
    readdirSync(join(cwd, 'results')).map((name) => [
      name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ''),
      JSON.parse(readFileSync(join(cwd, 'results', name, 'checks.json'), 'utf8')),
    ]),
  );
}

/** A scenario passes when it ran, some check succeeded, and none failed. */
function faultOf(checks = []) {
  const failure = checks.find(({ status }) => status === 'FAILURE');
  if (failure) return `${failure.id}: ${failure.errorMessage}`;
  return checks.some(({ status }) => status === 'SUCCESS') ? undefined : 'no check succeeded';
}

async function score(client, upstream) {
  const { revision, total, named } = CLIENTS[client];
  const scored = parse(readFileSync(installed(`requirements/${revision}.yaml`), 'utf8')).server;
  const results = await runSuite(client, upstream);
  const passing = (names) => names.filter((name) => !faultOf(results.get(name))).length;
  console.log(
    `${revision} client, ${upstream} upstream: ${passing(scored)} of ${total}, and ${passing(named)} of ${named.length} by name`,
  );
  for (const name of [...scored, ...named]) {
    const checks = results.get(name);
    if (faultOf(checks)) console.log(`  failed  ${name}  ${faultOf(checks)}`);
    for (const { id, status, errorMessage } of checks ?? []) {
      if (status === 'WARNING') console.log(`  warning  ${name}  ${id}: ${errorMessage}`);
    }
  }
  return passing(scored) === total && passing(named) === named.length;
}

try {
  const install = [
    'install',
    '--prefix',
    folder,
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ];
  execFileSync('npm', [...install, `${SUITE}@${SUITE_VERSION}`], { stdio: 'inherit' });
  const required = [
    await score('legacy', 'legacy'),
    await score('modern', 'modern'),
    await score('legacy', 'modern'),
  ];
  // Only reported: a legacy upstream's questions cannot be put to a modern client.
  await score('modern', 'legacy');
  if (required.includes(false)) process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
