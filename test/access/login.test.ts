import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, envFor, folderWith, pegboard, serve, writeFiles } from '../support/cli.ts';
import { callTool, stdioSource } from './fixtures.ts';
import { browse, startProvider } from './provider.ts';
import { startRemoteServer } from './remote-server.ts';

async function start(options = {}) {
  const provider = await startProvider(options);
  const [seen, revoked] = [new Set(), new Set()];
  async function identify(token, url) {
    const { sub } = await provider.verify(token, url);
    seen.add(token);
    return revoked.has(token) ? undefined : sub;
  }
  const { url } = await startRemoteServer({ identify, issuer: provider.issuer });
  const cwd = folderWith({ 'pegboard.yaml': { sources: { hosted: { url } } } });
  return { ...provider, cwd, revokeAll: () => seen.forEach((token) => revoked.add(token)) };
}

/** Runs `pegboard login` with a user at the browser. `alter` may change the address that the user comes back to. */
async function login(cwd, { args = [], env = {}, alter = async (_back) => {} } = {}) {
  const child = spawn(process.execPath, [CLI, 'login', 'hosted', ...args], { cwd, env: envFor(cwd, env) });
  onTestFinished(() => void child.kill());
  const closed = once(child, 'close');
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  await expect.poll(() => stderr, { timeout: 45_000 }).toMatch(/http:\S+\n/);
  const page = new URL(/http:\S+/.exec(stderr)[0]);
  const back = await browse(page);
  await alter(back);
  await fetch(back);
  return { code: (await closed)[0], stderr, page };
}

const whoami = (cwd) => pegboard(['call', 'whoami'], { cwd });

test('a server that wants OAuth names the command, after which a running gateway gets in', async () => {
  const { cwd } = await start();
  const gateway = await serve([], { cwd });
  await expect.poll(gateway.stderr).toContain('pegboard login hosted');

  async function alter(back) {
    const stray = new URL(back);
    stray.searchParams.set('state', 'another');
    expect((await fetch(stray)).status).toBe(400);
  }
  const { code, page } = await login(cwd, { alter });
  expect([code, page.searchParams.get('code_challenge_method')]).toEqual([0, 'S256']);
  const folder = join(cwd, '.state/pegboard/logins');
  expect(
    [folder, ...readdirSync(folder).map((name) => join(folder, name))].map(
      (path) => statSync(path).mode & 0o777,
    ),
  ).toEqual([0o700, 0o600]);
  await expect
    .poll(async () => (await callTool(`${gateway.origin}/mcp`, {}, 'whoami')).text(), { timeout: 45_000 })
    .toContain('"ann"');

  const sent = [];
  const other = await startRemoteServer({ identify: async (token) => String(sent.push(token)) });
  writeFiles(cwd, { 'other/pegboard.yaml': { sources: { hosted: { url: other.url } } } });
  expect((await pegboard(['call', 'whoami', 'other'], { cwd })).code).toBe(0);
  expect(new Set(sent)).toEqual(new Set([undefined]));
});

test('processes renew a login once between them, and say when it has ended', async () => {
  const { cwd, grants, revokeAll, provider } = await start();
  const grantIds = [];
  provider.on('grant.saved', ({ jti }) => grantIds.push(jti));
  await login(cwd);
  await whoami(cwd);
  revokeAll();
  const results = await Promise.all([1, 2, 3].map(() => whoami(cwd)));
  expect(results.map(({ stdout }) => stdout.trim())).toEqual(['ann', 'ann', 'ann']);
  expect(grants).toEqual(['authorization_code', 'refresh_token']);

  revokeAll();
  await (await provider.Grant.find(grantIds[0])).destroy();
  expect(await whoami(cwd)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('pegboard login hosted'),
  });
});

test('a client that was registered beforehand signs in and renews', async () => {
  const client = {
    client_id: 'ours',
    client_secret: 'our-secret',
    application_type: 'native',
    redirect_uris: ['http://127.0.0.1/callback'],
    grant_types: ['authorization_code', 'refresh_token'],
  };
  const { cwd, revokeAll } = await start({ registers: false, clients: [client] });
  expect(await pegboard(['login', 'hosted'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--client-id'),
  });
  expect(
    (await login(cwd, { args: ['--client-id', 'ours'], env: { PEGBOARD_CLIENT_SECRET: 'our-secret' } })).code,
  ).toBe(0);
  await whoami(cwd);
  revokeAll();
  expect((await whoami(cwd)).stdout.trim()).toBe('ann');
});

test.each([
  ['from another issuer', /issuer/i, (query) => query.set('iss', 'http://127.0.0.1:9')],
  [
    'with a refusal',
    /answered access_denied/,
    (query) => [query.delete('code'), query.set('error', 'access_denied')],
  ],
])('an answer %s ends the login before any token is asked for', async (_, message, change) => {
  const { cwd, grants } = await start();
  expect(await login(cwd, { alter: async (back) => void change(back.searchParams) })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
  expect(grants).toEqual([]);
});

test.each([
  ['notes', 'These are: hosted'],
  ['hosted', 'has credentials of its own'],
])('login %s is wrong usage', async (source, message) => {
  const sources = {
    notes: stdioSource({ id: 'notes' }),
    hosted: { url: 'http://127.0.0.1:9/mcp', auth: { bearer: 'x' } },
  };
  const cwd = folderWith({ 'pegboard.yaml': { sources } });
  expect(await pegboard(['login', source], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
