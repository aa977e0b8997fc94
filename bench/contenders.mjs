// How each contender is started. All listen on loopback, and each peer is set up in its cheapest way.
import { createHash, randomBytes } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from './install.mjs';
import { HOST, newFolder, startServer } from './processes.mjs';

const script = (path) => join(import.meta.dirname, path);
const UPSTREAM = script('servers/upstream.mjs');
const UNREACHED = 1_000_000_000;

export const startUpstream = (bytes, variant = '') =>
  startServer((port) => [UPSTREAM, String(bytes), port, variant]);
export const stdioUpstream = (bytes) => ({ command: process.execPath, args: [UPSTREAM, String(bytes)] });

export function saved(name, data, folder = newFolder()) {
  writeFileSync(join(folder, name), JSON.stringify(data));
  return join(folder, name);
}

export const pegboardArgs = ({ profile }, ...args) => [
  ...(profile ? ['--cpu-prof', '--cpu-prof-interval=250', `--cpu-prof-dir=${profile}`] : []),
  script('../dist/cli/main.js'),
  'serve',
  ...args,
];

/** Its default is to log every message whole. */
export const ivotobyArgs = (document, origin) => [
  installed('@ivotoby/openapi-mcp-server', 'bin/mcp-server.js'),
  `--openapi-spec=${document}`,
  `--api-base-url=${origin}`,
  '--verbose=false',
];

/** Pegboard as a team runs it: a key, a policy with patterns, a rate limit and a quota. */
const configOf = (source, key) => ({
  sources: { orders: source },
  auth: 'keys',
  keys: [
    { id: 'bench', hash: `sha256:${createHash('sha256').update(key).digest('hex')}`, policies: ['team'] },
  ],
  policies: {
    team: {
      proxies: { default: { tools: { allowed: ['get.*'], blocked: ['delete.*'] } } },
      rateLimit: { rate: UNREACHED, per: 60 },
      quota: { max: UNREACHED, per: 86_400 },
    },
  },
});

/** Shows that the key, the metrics and the call log really were on. */
async function checkFeatures({ origin, logPath }, calls) {
  const anonymous = await fetch(`${origin}/mcp`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: '{"jsonrpc":"2.0","id":1,"method":"ping"}',
  });
  if (anonymous.status !== 401) throw new Error(`a caller without a key got ${anonymous.status}`);
  const metrics = await (await fetch(`${origin}/metrics`)).text();
  const counted = Number(/^pegboard_calls_total\{.*outcome="ok"\} (\d+)/m.exec(metrics)?.[1] ?? 0);
  if (counted !== calls) throw new Error(`the metrics count ${counted} of ${calls} calls`);
  if (statSync(logPath).size < calls * 100) throw new Error('the call log is too short to hold every call');
}

/** `settings` replace those of the configuration. */
export const pegboard = (source, options, settings) =>
  ['legacy', 'modern'].map((era) => ({
    name: `Pegboard, ${era} client`,
    isOurs: true,
    async start() {
      const key = randomBytes(24).toString('base64url');
      const config = saved('pegboard.json', { ...configOf(source, key), ...settings });
      const server = await startServer((port) =>
        pegboardArgs(options, config, '--host', HOST, '--port', port),
      );
      const isStructured = source.outputSchemas;
      return { ...server, era, key, isStructured, checkFeatures: (calls) => checkFeatures(server, calls) };
    },
  }));

const peer = (name, argsFor, traits) => ({
  name,
  isOurs: false,
  start: async () => ({ ...(await startServer(argsFor)), era: 'legacy', ...traits }),
});

export const ivotoby = (document, origin) =>
  peer(
    'ivotoby',
    (port) => [...ivotobyArgs(document, origin), '--transport=http', `--host=${HOST}`, `--port=${port}`],
    { answersOnStream: true },
  );

export const sdkServer = (origin, tools, form) =>
  peer(`SDK server, ${form}`, (port) => [script('servers/sdk-rest.mjs'), port, origin, String(tools), form], {
    isStructured: form === 'structured',
  });

/** Neither Pegboard nor a peer: it is shown, and not judged. It has no sessions. */
export const floor = (origin) => ({
  ...peer('node:http and undici', (port) => [script('servers/floor.mjs'), port, origin], { era: 'modern' }),
  isOurs: undefined,
});
export const sdkRelay = (upstream) =>
  peer('SDK relay', (port) => [script('servers/sdk-relay.mjs'), port, JSON.stringify(upstream)]);

/** Its defaults are every interface, and a store of past events. */
export const mcpProxy = ({ command, args }) =>
  peer('mcp-proxy', (port) => [
    installed('mcp-proxy', 'dist/bin/mcp-proxy.mjs'),
    ...`--host ${HOST} --port ${port} --server stream --no-eventStore --`.split(' '),
    command,
    ...args,
  ]);
