import { describe, expect, test } from 'vitest';
import { folderWith, pegboard, serve, writeFiles } from '../support/cli.ts';
import { connectHttp, ERAS, namesOf, textOf } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';
import { apiOf, callTool, keyFor, openSession, post, send, stdioSource } from './fixtures.ts';
import { json } from './issuer.ts';

const [clerk, boss] = [keyFor('clerk', ['clerk']), keyFor('boss', ['boss'])];

/** The same ban, written both ways. Everything that has `salary` in its name is the boss's alone. */
const GRANTS = {
  blocked: {
    tools: { blocked: ['salary'] },
    resources: { blocked: ['fake://hr/salary'] },
    prompts: { blocked: ['salary'] },
  },
  allowed: {
    tools: { allowed: ['hours', 'hr__hours', 'resource__.*', 'prompt__.*'] },
    resources: { allowed: ['fake://hr/hours'] },
    prompts: { allowed: ['hours'] },
  },
};

async function start(grant) {
  const api = await startUpstream((request, response) => json(response, { ran: request.url }));
  const both = ['hours', 'salary'];
  const sources = ['shop', 'hr'];
  const config = {
    sources: {
      shop: { openapi: './shop.json', baseUrl: api.url },
      hr: stdioSource({ id: 'hr', tools: both, resources: both, prompts: both }),
    },
    resourcesAsTools: true,
    promptsAsTools: true,
    proxies: { plain: { sources }, search: { sources, search: true } },
    auth: 'keys',
    keys: [clerk.entry, boss.entry],
    policies: {
      clerk: { proxies: { plain: grant, search: grant } },
      boss: { proxies: { plain: {}, search: {} } },
    },
  };
  const cwd = folderWith({ 'pegboard.yaml': config, 'shop.json': apiOf(both) });
  const { origin } = await serve([], { cwd });
  const rewrite = (changes) => writeFiles(cwd, { 'pegboard.yaml': { ...config, ...changes } });
  return { api, config, rewrite, plain: `${origin}/plain/mcp`, search: `${origin}/search/mcp` };
}

const TOOLS = {
  'a tool': (word) => [word, {}],
  'a prefixed tool': (word) => [`hr__${word}`, {}],
  'a resource as a tool': (word) => [`resource__${word}`, {}],
  'a prompt as a tool': (word) => [`prompt__${word}`, { topic: 'x' }],
};

/** Each door is tried for a word. It is open if the answer shows what the second column says. */
const DOORS = [
  ['tools/list', '"name":"WORD"', ({ plain }) => plain.listTools()],
  ['resources/list', 'hr/WORD', ({ plain }) => plain.listResources()],
  ['prompts/list', '"name":"WORD"', ({ plain }) => plain.listPrompts()],
  ['resources/read', 'hr read', ({ plain }, word) => plain.readResource({ uri: `fake://hr/${word}` })],
  [
    'prompts/get',
    'hr prompted',
    ({ plain }, word) => plain.getPrompt({ name: word, arguments: { topic: 'x' } }),
  ],
  ...Object.entries(TOOLS).flatMap(([label, toolOf]) => {
    const callOf = (word) => ({ name: toolOf(word)[0], arguments: toolOf(word)[1] });
    const ran = /ran|hr read|hr prompted/;
    return [
      [`listing ${label}`, toolOf('WORD')[0], ({ plain }) => plain.listTools()],
      [`calling ${label}`, ran, ({ plain }, word) => plain.callTool(callOf(word))],
      [
        `searching for ${label}`,
        toolOf('WORD')[0],
        ({ search }) =>
          search.callTool({ name: 'search_tools', arguments: { query: 'hours salary', limit: 20 } }),
      ],
      [
        `describing ${label}`,
        'inputSchema',
        ({ search }, word) =>
          search.callTool({ name: 'describe_tool', arguments: { name: toolOf(word)[0] } }),
      ],
      [
        `call_tool with ${label}`,
        ran,
        ({ search }, word) => search.callTool({ name: 'call_tool', arguments: callOf(word) }),
      ],
    ];
  }),
];

const answerOf = (work) => work.then(JSON.stringify, ({ code, message }) => `${code} ${message}`);

describe.each(Object.keys(GRANTS))('with %s lists', (kind) => {
  test.each(ERAS)('no door of the %s era shows or runs what the policy forbids', async (era) => {
    const gateway = await start(GRANTS[kind]);
    const clientsOf = async ({ headers }) => ({
      plain: await connectHttp(era, gateway.plain, { headers }),
      search: await connectHttp(era, gateway.search, { headers }),
    });
    const clients = { boss: await clientsOf(boss), clerk: await clientsOf(clerk) };
    for (const [door, sign, use] of DOORS) {
      const isOpen = async (who, word) =>
        new RegExp(typeof sign === 'string' ? sign.replace('WORD', word) : sign).test(
          await answerOf(use(clients[who], word)),
        );
      // The boss goes first, so that any cache is full when the clerk comes.
      const seen = [
        await isOpen('boss', 'salary'),
        await isOpen('clerk', 'hours'),
        await isOpen('clerk', 'salary'),
      ];
      expect([door, ...seen]).toEqual([door, true, true, false]);
      // What is forbidden looks like what does not exist, and a near miss is not corrected to it.
      const refusal = (await answerOf(use(clients.clerk, 'salary'))).replaceAll('salary', 'qqqqqq');
      // An unlisted URI goes to the server, and this one has a resource for every URI.
      if (door === 'resources/read') expect(refusal).toContain('Resource not found');
      else expect(refusal).toBe(await answerOf(use(clients.clerk, 'qqqqqq')));
      expect(await answerOf(use(clients.clerk, 'salery'))).not.toContain('salary');
    }
    // The boss's own two: directly and through call_tool.
    expect(gateway.api.received.filter(({ url }) => url === '/salary')).toHaveLength(2);
  });
});

const request = (id, name) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: {} } });

test('each call of a batch is judged by itself', async () => {
  const { plain, api } = await start(GRANTS.blocked);
  const session = await openSession(plain, clerk.headers);
  const text = await (
    await post(
      plain,
      session,
      ['hours', 'salary', 'hr__salary'].map((name, id) => request(id, name)),
    )
  ).text();
  expect(text.match(/-32602/g)).toHaveLength(2);
  expect(text).not.toContain('hr ran');
  expect(api.received.map(({ url }) => url)).toEqual(['/hours']);
});

test('a session serves only the caller who opened it', async () => {
  const { plain, api } = await start(GRANTS.blocked);
  const session = await openSession(plain, boss.headers);
  const { authorization: _, ...bare } = session;
  for (const [headers, status] of [
    [{ ...bare, ...clerk.headers }, 404],
    [bare, 401],
  ]) {
    expect((await post(plain, headers, request(1, 'salary'))).status).toBe(status);
    for (const method of ['GET', 'DELETE']) {
      expect(
        (await fetch(plain, { method, headers: { ...headers, accept: 'text/event-stream' } })).status,
      ).toBe(status);
    }
  }
  expect(api.received).toEqual([]);
  expect(await (await post(plain, session, request(1, 'salary'))).text()).toContain('/salary');
});

test('the headers that mirror a request decide nothing', async () => {
  const { plain, api } = await start(GRANTS.blocked);
  expect((await callTool(plain, { ...clerk.headers, 'mcp-name': 'hours' }, 'salary')).status).toBe(400);
  expect(api.received).toEqual([]);
});

test.each(ERAS)(
  'limits and method rules hold through call_tool and resources as tools, in the %s era',
  async (era) => {
    const { plain, search, api } = await start({
      limits: { hours: { rate: 2, per: 600 } },
      methods: { blocked: ['resources/read', 'prompts/list'] },
    });
    const client = await connectHttp(era, search, { headers: clerk.headers });
    const through = (name) =>
      answerOf(client.callTool({ name: 'call_tool', arguments: { name, arguments: {} } }));
    for (let call = 0; call < 3; call++) await through('hours');
    expect(api.received).toHaveLength(2);
    expect(await through('resource__hours')).toContain('resources/read is not allowed');
    expect((await send(plain, clerk.headers, 'prompts/list')).status).toBe(403);
    const refused = await callTool(search, clerk.headers, 'call_tool', { name: 'hours' });
    expect([refused.status, Number(refused.headers.get('retry-after')) > 500]).toEqual([429, true]);
  },
);

describe.each(ERAS)('an open stream of the %s era', (era) => {
  async function listen(url, { headers }) {
    const response =
      era === 'modern'
        ? await send(url, headers, 'subscriptions/listen', { notifications: { toolsListChanged: true } })
        : await fetch(url, {
            headers: { ...(await openSession(url, headers)), accept: 'text/event-stream' },
          });
    expect(response.status).toBe(200);
    const stream = { text: '', hasEnded: false };
    const sink = new WritableStream({ write: (chunk) => void (stream.text += Buffer.from(chunk)) });
    void response.body
      .pipeTo(sink)
      .catch(() => {})
      .then(() => (stream.hasEnded = true));
    return stream;
  }

  test('ends when its key is revoked, and no other does', async () => {
    const { plain, rewrite } = await start({});
    const [ours, theirs] = [await listen(plain, clerk), await listen(plain, boss)];
    rewrite({ keys: [boss.entry] });
    await expect.poll(() => ours.hasEnded).toBe(true);
    expect((await callTool(plain, clerk.headers, 'hours')).status).toBe(401);
    expect(theirs.hasEnded).toBe(false);
  });

  test('hears of a narrowed policy, which holds for a client that is connected', async () => {
    const { plain, rewrite, config } = await start({});
    const client = await connectHttp(era, plain, { headers: clerk.headers });
    expect(textOf(await client.callTool({ name: 'salary', arguments: {} }))).toContain('/salary');
    const stream = await listen(plain, clerk);
    rewrite({ policies: { ...config.policies, clerk: { proxies: { plain: GRANTS.blocked } } } });
    await expect.poll(() => stream.text).toContain('notifications/tools/list_changed');
    await expect(client.callTool({ name: 'salary', arguments: {} })).rejects.toMatchObject({ code: -32602 });
    expect(await namesOf(await connectHttp(era, plain, { headers: clerk.headers }))).not.toContain('salary');
  });
});

test('a block that names no tool is pointed out', async () => {
  const { config } = await start({ tools: { blocked: ['salery', 'future_.*', 'hr__salary'] } });
  const cwd = folderWith({ 'pegboard.yaml': config, 'shop.json': apiOf(['hours', 'salary']) });
  expect((await pegboard(['check', '--proxy', 'plain'], { cwd })).stdout.match(/blocks.*/g)).toEqual([
    'blocks "salery", which matches no tool. Did you mean "salary"?',
  ]);
});
