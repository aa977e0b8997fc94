// The rows that put a running server under load.
import { documentOf, ordersOf, TOOL } from '../api.mjs';
import * as field from '../contenders.mjs';
import { drive } from '../load/drive.mjs';
import { listTools } from '../load/messages.mjs';
import { blaming, chosen, figureOf, interleave } from './compare.mjs';

const CONNECTIONS = 32;
const MEMORY_STEPS = 10;

/** The reply holds the id that was asked for, so an answer that is stale or another client's is caught. */
function callOf(bytes, isStructured) {
  const order = ordersOf(bytes);
  return async (client, id) => {
    const { content, structuredContent } = await client.request('tools/call', {
      name: TOOL,
      arguments: { id },
    });
    const [{ text }] = content;
    const expected = order(id);
    const isTextRight = text === expected || JSON.stringify(JSON.parse(text)) === expected;
    const isRestRight = JSON.stringify(structuredContent) === (isStructured ? expected : undefined);
    if (!isTextRight || !isRestRight)
      throw new Error(`a wrong answer for order ${id}: ${text.slice(0, 200)}`);
  };
}

async function restContenders({ bytes, tools = 20, isStructured = false }, options) {
  const { origin } = await field.startUpstream(bytes);
  const openapi = field.saved('orders.json', documentOf(tools, origin));
  return [
    ...field.pegboard({ openapi, outputSchemas: isStructured }, options),
    field.sdkServer(origin, tools, isStructured ? 'structured' : 'text'),
    // It has no structured results.
    ...(isStructured ? [] : [field.ivotoby(openapi, origin)]),
  ];
}

async function race(contenders, act, options, { connections = CONNECTIONS, isCall = true } = {}) {
  async function warm(contender) {
    const server = await contender.start();
    const { calls } = await drive(server, act, { connections, seconds: options.warm });
    await server.checkFeatures?.(isCall ? calls : 0);
    return { ...contender, server };
  }
  const warmed = [];
  for (const contender of chosen(contenders, options)) warmed.push(await blaming(contender, warm(contender)));
  return interleave(warmed, options.rounds, ({ server }) =>
    drive(server, act, { connections, seconds: options.seconds }),
  );
}

const cpuFigure = (runs, title, ratio) => [
  figureOf(runs, 'cpuUs', { title, unit: 'µs of CPU', target: { ratio } }),
];

const rest = (title, ratio, shape) => async (options) => {
  const act = callOf(shape.bytes, shape.isStructured);
  return cpuFigure(await race(await restContenders(shape, options), act, options), title, ratio);
};

async function federatedStdio(options) {
  const upstream = field.stdioUpstream(1000);
  const contenders = [
    ...field.pegboard(upstream, options),
    field.sdkRelay(upstream),
    field.mcpProxy(upstream),
  ];
  return cpuFigure(await race(contenders, callOf(1000), options), 'Federated call, stdio upstream', 3);
}

async function federatedHttp(options) {
  const upstream = { url: `${(await field.startUpstream(1000)).origin}/mcp` };
  const contenders = [...field.pegboard(upstream, options), field.sdkRelay(upstream)];
  return cpuFigure(await race(contenders, callOf(1000), options), 'Federated call, HTTP upstream', 5);
}

async function list(options) {
  const tools = 1000;
  async function act(client) {
    const listed = await listTools(client);
    const whole = listed.filter(
      ({ name, inputSchema }) => name.startsWith(TOOL) && inputSchema.properties.id,
    );
    if (whole.length !== tools) throw new Error(`the list has ${whole.length} of ${tools} tools`);
  }
  const runs = await race(await restContenders({ bytes: 1000, tools }, options), act, options, {
    isCall: false,
  });
  return cpuFigure(runs, 'tools/list, 1,000 tools', 10);
}

async function p99(options) {
  const contenders = await restContenders({ bytes: 1000 }, options);
  const runs = await race(contenders, callOf(1000), options, { connections: 512 });
  return [figureOf(runs, 'p99Ms', { title: 'p99 at 512 connections', unit: 'ms', target: { ratio: 3 } })];
}

/** The two eras take turns on one Pegboard. The peers get a twentieth of the calls, which can only flatter them. */
async function memory(options) {
  const act = callOf(1000);
  const [legacy, , ...peers] = await restContenders({ bytes: 1000 }, options);
  const contenders = chosen([{ ...legacy, name: 'Pegboard' }, ...peers], options);
  const runs = await interleave(contenders, 1, async ({ start, isOurs }) => {
    const server = await start();
    const calls = Math.ceil(options.calls / MEMORY_STEPS / (isOurs ? 1 : 20));
    const levels = [];
    for (let step = 0; step < MEMORY_STEPS; step++) {
      const era = isOurs && step % 2 ? 'modern' : 'legacy';
      await drive({ ...server, era }, act, { connections: CONNECTIONS, calls });
      levels.push(server.memoryMb());
    }
    await server.checkFeatures?.(calls * MEMORY_STEPS);
    return { peak: server.peakMemoryMb(), growth: (levels.at(-1) / levels[1] - 1) * 100 };
  });
  const over = `over ${options.calls.toLocaleString('en')} calls`;
  return [
    figureOf(runs, 'peak', { title: `Peak memory ${over}`, unit: 'MB', target: { below: 130 } }),
    figureOf(runs.slice(0, 1), 'growth', {
      title: 'Growth of memory after the first fifth',
      unit: '%',
      target: { below: 10 },
    }),
  ];
}

export const CALL_ROWS = {
  rest: rest('REST call, 1 kB reply', 4, { bytes: 1000 }),
  'rest-large': rest('REST call, 100 kB reply as text', 5, { bytes: 100_000 }),
  'rest-structured': rest('REST call, 100 kB reply, structured', 2, { bytes: 100_000, isStructured: true }),
  'federated-stdio': federatedStdio,
  'federated-http': federatedHttp,
  list,
  p99,
  memory,
};
