import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { folderWith, pegboard, serve } from '../support/cli.ts';
import { connectHttp, ERAS, namesOf } from '../support/clients.ts';
import { codeBlocks } from '../support/docs.ts';
import { fakeServer } from '../support/documents.ts';
import { gatewayOf, handMade, noticesOf, overStdio, run, scripted, sdkServer, textFrom } from './support.ts';

const README = 'file:///readme.md';
const SOURCES = { one: overStdio('legacy', 'one'), two: overStdio('modern', 'two') };
const read = async (client, uri) => (await client.readResource({ uri })).contents;

test.each(ERAS)(
  "a %s client reaches each server's resources, templates, prompts and completions",
  async (era) => {
    const client = await (await gatewayOf(SOURCES)).connect(era);
    const uris = (await client.listResources()).resources.map(({ uri }) => uri);
    const qualified = uris[3];
    expect(uris).toEqual(['notes://one/guide', README, 'notes://two/guide', expect.stringContaining('two')]);
    expect(await read(client, README)).toEqual([{ uri: README, text: `one: ${README}` }]);
    expect(await read(client, qualified)).toEqual([{ uri: qualified, text: `two: ${README}` }]);
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2);
    expect(await read(client, 'notes://two/pages/7')).toMatchObject([{ text: 'two: notes://two/pages/7' }]);

    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual(['review', 'two__review']);
    const { messages } = await client.getPrompt({ name: 'two__review', arguments: { topic: 'tea' } });
    expect(messages[0].content.text).toBe('two: review tea');
    const complete = async (ref) =>
      (await client.complete({ ref, argument: { name: 'a', value: 't' } })).completion.values;
    expect(await complete({ type: 'ref/prompt', name: 'two__review' })).toEqual(['two: review t']);
    expect(await complete({ type: 'ref/resource', uri: 'notes://two/pages/{page}' })).toEqual([
      'two: notes://two/pages/{page} t',
    ]);

    const notices = noticesOf(client);
    if (era === 'legacy') await client.subscribeResource({ uri: qualified });
    else await client.listen({ resourceSubscriptions: [qualified] });
    const touch = () =>
      run(client, 'two__touch', { uri: README }).then(() => notices('resources/updated')[0]);
    await expect.poll(touch).toMatchObject({ uri: qualified });
  },
);

test('clients share one subscription at the server, which ends with the last of them', async () => {
  const results = {
    'resources/list': { resources: [{ name: 'a', uri: 'a:b' }] },
    'resources/subscribe': {},
    'resources/unsubscribe': {},
  };
  const gateway = await gatewayOf({
    one: scripted({ results, capabilities: { tools: {}, resources: { subscribe: true } } }),
  });
  const [ann, bob] = await Promise.all([gateway.connect(), gateway.connect()]);
  const sent = async () => (await textFrom(ann, 'received')).match(/resources\/(?:un)?subscribe/g);
  await Promise.all([ann, bob].map((client) => client.subscribeResource({ uri: 'a:b' })));
  await ann.unsubscribeResource({ uri: 'a:b' });
  expect(await sent()).toEqual(['resources/subscribe']);
  await bob.transport.terminateSession();
  await expect.poll(sent).toEqual(['resources/subscribe', 'resources/unsubscribe']);
  const request = { ref: { type: 'ref/resource', uri: 'a:b' }, argument: { name: 'a', value: '' } };
  expect((await ann.complete(request)).completion.values).toEqual([]);
});

test('resources, templates and prompts can be tools', async () => {
  const client = await (await gatewayOf(SOURCES, { resourcesAsTools: true, promptsAsTools: true })).connect();
  expect(await textFrom(client, 'resource__style_guide')).toBe('one: notes://one/guide');
  expect(await textFrom(client, 'two__resource__readme')).toBe(`two: ${README}`);
  expect(await textFrom(client, 'two__resource__page', { uri: 'notes://two/pages/7' })).toBe(
    'two: notes://two/pages/7',
  );
  expect(await run(client, 'resource__page', { uri: README })).toMatchObject({ isError: true });
  expect(await textFrom(client, 'two__prompt__review', { topic: 'tea' })).toBe('user: two: review tea');
});

test("a Tyk remote proxy serves its server's tools under their own names", async () => {
  const { entry } = await sdkServer('legacy', 'http');
  const definition = {
    'x-tyk-api-gateway': {
      info: { id: 'notes', name: 'Notes', state: { active: true } },
      server: { listenPath: { value: '/notes/' } },
      upstream: { url: entry.url },
    },
  };
  const { origin } = await serve(['.'], { cwd: folderWith({ 'notes-mcp.json': definition }) });
  const client = await connectHttp('legacy', `${origin}/notes/mcp`);
  expect(await textFrom(client, 'echo', { text: 'tea' })).toBe('one: tea');
  await run(client, 'grow', { name: 'notes.find' });
  await expect.poll(() => namesOf(client)).toContain('notes.find');
});

test("the manual's example connects to both of its servers", async () => {
  const upstream = await handMade();
  const { sources } = parse(codeBlocks('docs/federation.md', 'yaml')[0]);
  // Only the addresses are replaced, since tests reach no registry and no host.
  Object.assign(sources.notes, scripted());
  sources.issues.url = upstream.url;
  const cwd = folderWith({ 'pegboard.yaml': { sources } });
  const { stdout } = await pegboard(['tools', '--json'], { cwd, env: { ISSUES_TOKEN: 'token' } });
  expect(JSON.parse(stdout).tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['echo', 'go']));
  expect(upstream.received[0].headers.authorization).toBe('Bearer token');
});

const withResources = (results) =>
  scripted({
    capabilities: { tools: {}, resources: {} },
    results: { 'resources/list': { resources: [] }, ...results },
  });

test('templates of one shape are contested, and a link leads back to the server that gave it', async () => {
  const serverOf = (name) =>
    withResources({
      'resources/templates/list': { resourceTemplates: [{ name, uriTemplate: `note://{${name}}` }] },
      'resources/read': { contents: [{ uri: 'note://7', text: name }] },
      'tools/call': { content: [{ type: 'resource_link', name, uri: 'note://7' }] },
    });
  const client = await (await gatewayOf({ one: serverOf('id'), two: serverOf('key') })).connect();
  const follow = async (tool) => (await read(client, (await run(client, tool)).content[0].uri))[0].text;
  expect([await follow('echo'), await follow('two__echo')]).toEqual(['id', 'key']);
});

test('a URI that no server lists is asked of each', async () => {
  const contents = [{ uri: 'note://7', text: 'found' }];
  const client = await (
    await gatewayOf({ one: withResources(), two: withResources({ 'resources/read': { contents } }) })
  ).connect();
  expect(await read(client, 'note://7')).toEqual(contents);
});

test("a source's filters and overrides govern the tools made of its resources and prompts", async () => {
  const offer = { tools: ['search'], resources: ['guide', 'salary'], prompts: ['review'] };
  const own = {
    exclude: { names: ['resource__salary'] },
    primitives: [{ source: { tool: 'prompt__review' }, name: 'review' }],
  };
  const sources = {
    one: { ...fakeServer('one', offer), ...own },
    two: { ...fakeServer('two', offer), primitives: [{ source: { tool: 'search' }, allow: true }] },
  };
  const client = await (await gatewayOf(sources, { resourcesAsTools: true, promptsAsTools: true })).connect();
  expect(await namesOf(client)).toEqual(['search', 'two__search', 'resource__guide', 'review']);
  expect(await textFrom(client, 'review', { topic: 'tea' })).toContain('<one prompted review on tea>');
});

test('a recorded prompt of a server that is down is an outage, and a URI stays with a server that has no tools', async () => {
  const cwd = folderWith();
  const resources = (text) =>
    withResources({
      'tools/list': { tools: [] },
      'resources/list': { resources: [{ name: 'a', uri: 'a:b' }] },
      'resources/read': { contents: [{ uri: 'a:b', text }] },
    });
  const first = await gatewayOf(
    { old: resources('old'), docs: fakeServer('docs', { prompts: ['review'] }) },
    {},
    cwd,
  );
  await (await first.connect()).listPrompts();
  await first.stop();
  const sources = { new: resources('new'), old: resources('old'), docs: fakeServer('docs', { down: true }) };
  const client = await (await gatewayOf(sources, {}, cwd)).connect();
  expect(await read(client, 'a:b')).toMatchObject([{ text: 'old' }]);
  await expect(client.getPrompt({ name: 'review' })).rejects.toThrow('"docs" is down');
});

test("an update that a server sends in one client's session reaches the subscribers", async () => {
  const gateway = await gatewayOf({ one: (await sdkServer('legacy', 'http')).entry });
  const [ann, bob] = await Promise.all([gateway.connect(), gateway.connect()]);
  const notices = noticesOf(bob);
  await bob.subscribeResource({ uri: README });
  await expect
    .poll(() => run(ann, 'touch', { uri: README }).then(() => notices('resources/updated')[0]))
    .toEqual({ uri: README });
});

test('a secret is masked in a list of resources, but not in the scheme of a URI', async () => {
  const resources = [{ name: 'a', uri: 'postgres://db/a?token=marker-token' }];
  const entry = {
    ...withResources({ 'resources/list': { resources } }),
    env: { TOKEN: 'marker-token', PASSWORD: 'postgres' },
  };
  const client = await (await gatewayOf({ one: entry })).connect();
  expect((await client.listResources()).resources).toEqual([
    { name: 'a', uri: 'postgres://db/a?token=[masked]' },
  ]);
});

test('a link from a server without resources stays as it is', async () => {
  const link = { type: 'resource_link', name: 'a', uri: README };
  const client = await (
    await gatewayOf({ links: scripted({ results: { 'tools/call': { content: [link] } } }), ...SOURCES })
  ).connect();
  expect((await run(client, 'echo')).content).toEqual([link]);
});
