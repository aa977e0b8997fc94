// The rows that put a running server under load.
import { documentOf, ordersOf, TOOL } from '../api.mjs';
import * as field from '../contenders.mjs';
import { drive } from '../load/drive.mjs';
import { listTools } from '../load/messages.mjs';
import { blaming, chosen, figureOf, interleave } from './compare.mjs';

const CONNECTIONS = 32;
const MEMORY_STEPS = 10;

/** The reply holds the id that was asked for, so an answer that is stale or another client's is caught. */
export function callOf(order, argumentsOf = (id) => ({ id })) {
  return async (client, id, { isStructured }) => {
    const { content, structuredContent } = await client.request('tools/call', {
      name: TOOL,
      arguments: argumentsOf(id),
    });
    const [{ text }] = content;
    const expected = order(id);
    const isTextRight = text === expected || JSON.stringify(JSON.parse(text)) === expected;
    const isRestRight = JSON.stringify(structuredContent) === (isStructured ? expected : undefined);
    if (!isTextRight || !isRestRight)
      throw new Error(`a wrong answer for order ${id}: ${text.slice(0, 200)}`);
  };
}

async function restField(bytes, options, tools = 20) {
  const { origin } = await field.startUpstream(bytes);
  const openapi = field.saved('orders.json', documentOf(tools, origin));
  return {
    ours: field.pegboard({ openapi }, options),
    oursStructured: field.pegboard({ openapi, outputSchemas: true }, options),
    sdk: field.sdkServer(origin, tools, 'text'),
    sdkStructured: field.sdkServer(origin, tools, 'structured'),
    // It has no structured results.
    ivotoby: field.ivotoby(openapi, origin),
    floor: field.floor(origin),
  };
}

export async function warmUp(contenders, act, options, { connections = CONNECTIONS, isCall = true } = {}) {
  async function warm(contender) {
    const server = await contender.start();
    const { calls } = await drive(server, act, { connections, seconds: options.warm });
    await server.checkFeatures?.(isCall ? calls : 0);
    const measure = () => drive(server, act, { connections, seconds: options.seconds });
    return { ...contender, measure };
  }
  const warmed = [];
  for (const contender of chosen(contenders, options)) warmed.push(await blaming(contender, warm(contender)));
  return warmed;
}

const race = async (contenders, act, options, load) =>
  interleave(await warmUp(contenders, act, options, load), options.rounds, ({ measure }) => measure());

const SMALL_CALL = callOf(ordersOf(1000));
const LARGE_CALL = callOf(ordersOf(100_000));

/** With no `ratio` it is a harder comparison than the target's, which is shown and not judged. */
const cpuFigure = (runs, title, ratio) => [
  figureOf(runs, 'cpuUs', { title, unit: 'µs of CPU', target: { ratio } }),
];

async function rest(options) {
  const { ours, sdk, ivotoby, floor } = await restField(1000, options);
  return cpuFigure(
    await race([...ours, sdk, ivotoby, floor], SMALL_CALL, options),
    'REST call, 1 kB reply',
    4,
  );
}

/** The target is set against an SDK server that gives structured content too. One that gives only text is harder to beat. */
async function restLarge(options) {
  const { ours, sdk, sdkStructured, ivotoby, floor } = await restField(100_000, options);
  const runs = await race([...ours, sdk, sdkStructured, ivotoby, floor], LARGE_CALL, options);
  const without = (...others) => runs.filter((run) => others.every(({ name }) => name !== run.name));
  return [
    ...cpuFigure(without(sdk), 'REST call, 100 kB reply as text', 5),
    ...cpuFigure(without(sdkStructured, ivotoby), 'The same, against an SDK server that gives only text'),
  ];
}

async function restStructured(options) {
  const { oursStructured, sdkStructured } = await restField(100_000, options);
  const runs = await race([...oursStructured, sdkStructured], LARGE_CALL, options);
  return cpuFigure(runs, 'REST call, 100 kB reply, structured', 2);
}

async function federatedStdio(options) {
  const upstream = field.stdioUpstream(1000);
  const contenders = [
    ...field.pegboard(upstream, options),
    field.sdkRelay(upstream),
    field.mcpProxy(upstream),
  ];
  return cpuFigure(await race(contenders, SMALL_CALL, options), 'Federated call, stdio upstream', 3);
}

async function federatedHttp(options) {
  const upstream = { url: `${(await field.startUpstream(1000)).origin}/mcp` };
  const contenders = [...field.pegboard(upstream, options), field.sdkRelay(upstream)];
  return cpuFigure(await race(contenders, SMALL_CALL, options), 'Federated call, HTTP upstream', 5);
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
  const { ours, sdk, ivotoby } = await restField(1000, options, tools);
  const runs = await race([...ours, sdk, ivotoby], act, options, { isCall: false });
  return cpuFigure(runs, 'tools/list, 1,000 tools', 10);
}

async function p99(options) {
  const { ours, sdk, ivotoby, floor } = await restField(1000, options);
  const runs = await race([...ours, sdk, ivotoby, floor], SMALL_CALL, options, { connections: 512 });
  return [figureOf(runs, 'p99Ms', { title: 'p99 at 512 connections', unit: 'ms', target: { ratio: 3 } })];
}

/** The two eras take turns on one Pegboard. The peers get a twentieth of the calls, which can only flatter them. */
async function memory(options) {
  const { ours, sdk, ivotoby } = await restField(1000, options);
  const contenders = chosen([{ ...ours[0], name: 'Pegboard' }, sdk, ivotoby], options);
  const runs = await interleave(contenders, 1, async ({ start, isOurs }) => {
    const server = await start();
    const calls = Math.ceil(options.calls / MEMORY_STEPS / (isOurs ? 1 : 20));
    const levels = [];
    for (let step = 0; step < MEMORY_STEPS; step++) {
      const era = isOurs && step % 2 ? 'modern' : 'legacy';
      await drive({ ...server, era }, SMALL_CALL, { connections: CONNECTIONS, calls });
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
  rest,
  'rest-large': restLarge,
  'rest-structured': restStructured,
  'federated-stdio': federatedStdio,
  'federated-http': federatedHttp,
  list,
  p99,
  memory,
};
