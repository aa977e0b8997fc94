// Installs the package outside the checkout, from a tarball and from git, and uses it there. It needs the npm registry.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { connect } from '../acceptance/stdio-client.mjs';

const root = fileURLToPath(new URL('../..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'pegboard-package-'));
const env = {
  ...process.env,
  XDG_STATE_HOME: join(scratch, 'state'),
  npm_config_cache: join(scratch, 'cache'),
};
const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd, env, timeout: 600_000 })).stdout;

const api = createServer((request, response) =>
  response.setHeader('content-type', 'text/plain').end(`answered ${request.url}`),
);
await once(api.listen(0, '127.0.0.1'), 'listening');
const document = readFileSync(join(root, 'examples/openapi.yaml'), 'utf8').replace(
  ':3000',
  `:${api.address().port}`,
);

function project(name) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  writeFileSync(join(folder, 'openapi.yaml'), document);
  return folder;
}

async function serves(cwd, ...command) {
  const client = await connect([...command, 'serve', '--stdio', 'openapi.yaml'], {
    cwd,
    env,
    timeoutMs: 600_000,
  });
  const { tools } = await client.listTools();
  const { result } = await client.request('tools/call', { name: 'getOrder', arguments: { id: '7' } });
  await client.close();
  assert.deepEqual(
    tools.map(({ name }) => name),
    ['search', 'getOrder', 'putOrder'],
  );
  assert.equal(result.content[0].text, 'answered /orders/7');
  console.log(`ok: ${command.join(' ')}`);
}

async function fromTarball() {
  const folder = project('tarball');
  const [{ filename, files }] = JSON.parse(
    await run(root, 'npm', 'pack', '--json', '--ignore-scripts', '--pack-destination', scratch).then((text) =>
      text.slice(text.indexOf('[\n')),
    ),
  );
  const strays = files
    .map(({ path }) => path)
    .filter((path) => !/^(?:dist\/|package\.json|README\.md|LICENSE)/.test(path));
  assert.deepEqual(strays, []);
  await run(folder, 'npm', 'install', join(scratch, filename), 'zod@4', 'typescript@7', '@types/node@26');
  await serves(folder, 'npx', '--no', 'pegboard');

  writeFileSync(
    join(folder, 'main.ts'),
    /^```ts\n(.*?)^```$/ms.exec(readFileSync(join(root, 'README.md'), 'utf8'))[1],
  );
  await run(
    folder,
    'npx',
    'tsc',
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2026',
    '--types',
    'node',
    'main.ts',
  );
  assert.match(
    await run(folder, 'node', 'main.js'),
    /'search', 'orders__search'.*answered \/orders\?query=late/s,
  );
  console.log("ok: the README's library example type-checks and runs");
}

async function fromGit() {
  const url = `git+${pathToFileURL(root).href}`;
  const folder = project('git');
  await run(folder, 'npm', 'install', url);
  await serves(folder, 'npx', '--no', 'pegboard');
  await serves(project('npx'), 'npx', '--yes', url);
}

try {
  await fromTarball();
  await fromGit();
} finally {
  api.close();
  rmSync(scratch, { recursive: true, force: true });
}
