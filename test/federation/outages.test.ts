import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith, writeFiles } from '../support/cli.ts';
import { namesOf, textOf } from '../support/clients.ts';
import {
  answering,
  gatewayOf,
  handMade,
  jsonFrom,
  logged,
  noticesOf,
  run,
  runWith,
  scripted,
  sdkServer,
  sendJson,
  textFrom,
} from './support.ts';

const only = (...tools) => ({ pages: { first: { tools } } });

describe('at the start', () => {
  test('servers that are dead or missing are named, the others are served, and they are tried again', async () => {
    const folder = folderWith();
    const gone = await handMade();
    gone.server.close();
    const gateway = await gatewayOf({
      dead: scripted({ needs: join(folder, 'fixed'), ...only('mended') }),
      missing: { command: 'no-such-command-here' },
      misplaced: scripted({}, { cwd: join(folder, 'nowhere') }),
      gone: { url: gone.url },
      live: scripted(only('echo')),
    });
    const client = await gateway.connect();
    expect(await namesOf(client)).toEqual(['echo']);
    await logged(gateway, 'source "dead" is down: its process exited with code 3');
    await logged(gateway, 'the command "no-such-command-here" was not found');
    await logged(gateway, 'there is no folder');
    await logged(gateway, 'source "gone" is down: the connection was refused');

    writeFiles(folder, { fixed: '' });
    await logged(gateway, 'source "dead" is back');
    await expect.poll(() => namesOf(client)).toEqual(['mended', 'echo']);
    expect(gateway.stderr().match(/"level":"warn".*missing\\" is down/g)).toHaveLength(1);
  });

  test('a server that hangs holds the list up for a while only, and a slow one joins with a notice', async () => {
    const folder = folderWith();
    const gateway = await gatewayOf({
      hung: { url: (await handMade(() => true)).url },
      slow: scripted({ waitsFor: join(folder, 'downloaded'), ...only('late') }),
      live: scripted(only('echo')),
    });
    const client = await gateway.connect('modern');
    const notices = noticesOf(client);
    expect(await namesOf(client)).toEqual(['echo']);
    await client.listen({ toolsListChanged: true });
    writeFiles(folder, { downloaded: '' });
    await expect.poll(() => notices('tools/list_changed')).not.toEqual([]);
    expect(await namesOf(client)).toEqual(['late', 'echo']);
  });

  test('with every source down the list is an error and the gateway is not ready', async () => {
    const gateway = await gatewayOf({ dead: scripted({ needs: join(folderWith(), 'never') }) });
    await expect((await gateway.connect()).listTools()).rejects.toThrow(/down/);
    expect((await fetch(`${gateway.origin}/readyz`)).status).toBe(503);
  });
});

test('a server that drops out keeps its tools, and its calls fail at once until it is back', async () => {
  const folder = folderWith({ present: '' });
  const gateway = await gatewayOf({
    one: scripted({ needs: join(folder, 'present') }),
    two: scripted(only('other')),
  });
  const client = await gateway.connect();
  const names = await namesOf(client);
  const pending = run(client, 'hang');
  await expect.poll(() => textFrom(client, 'received')).toContain('hang');
  rmSync(join(folder, 'present'));
  await run(client, 'exit');
  expect(await pending).toMatchObject({ isError: true });
  expect(textOf(await pending)).toMatch(/"one" is down.*may have run/);
  expect(await textFrom(client, 'echo')).toMatch(/"one" is down/);
  expect(await namesOf(client)).toEqual(names);

  writeFiles(folder, { present: '' });
  await expect.poll(() => textFrom(client, 'echo')).toBe('{}');
  expect(await textFrom(client, 'received')).not.toContain('hang');
});

test.each([
  ['legacy', 'stdio'],
  ['legacy', 'http'],
  ['legacy', 'sse'],
  ['modern', 'http'],
])(
  'killing a %s server on %s under load fails only its own calls, and it returns',
  async (era, transport) => {
    const victim = await sdkServer(era, transport);
    const gateway = await gatewayOf({ one: victim.entry, two: scripted() });
    const client = await gateway.connect('modern');
    const notices = noticesOf(client);
    const uri = 'notes://one/guide';
    await client.listen({ resourceSubscriptions: [uri] });

    let isLoading = true;
    const failures = [];
    async function load(name, text, expected) {
      let calls = 0;
      for (; isLoading && calls < 2000; calls++) {
        const result = await run(client, name, { text });
        if (name === 'echo' && result.isError) return failures.push(textOf(result));
        expect(textOf(result)).toBe(expected);
      }
      return calls;
    }
    await client.listTools();
    const own = ['a', 'b', 'c', 'd'].map((text) => load('echo', text, `one: ${text}`));
    const others = ['e', 'f', 'g', 'h'].map((text) => load('later', text, text));
    const pending = run(client, 'wait');
    await expect.poll(() => jsonFrom(client, 'state')).toMatchObject({ waiting: 1 });
    process.kill((await jsonFrom(client, 'state')).pid, 'SIGKILL');

    failures.push(textOf(await pending));
    await Promise.all(own);
    await logged(gateway, 'source "one" is down');
    isLoading = false;
    expect(Math.min(...(await Promise.all(others)))).toBeGreaterThan(0);
    for (const text of failures) expect(text).toMatch(/^The source "one" is down/);
    expect(failures.join()).not.toMatch(/127\.0\.0\.1|\.mjs/);

    await victim.restart?.();
    await logged(gateway, 'source "one" is back');
    expect(await textFrom(client, 'echo', { text: 'again' })).toBe('one: again');
    await expect
      .poll(() => run(client, 'touch', { uri }).then(() => notices('resources/updated')))
      .not.toEqual([]);
  },
);

test('one dropped connection fails one call, which is not sent again', async () => {
  let release;
  const upstream = await handMade(({ id, params }, response) => {
    if (params?.arguments?.drop) return response.destroy();
    if (params?.arguments?.hold) return (release = () => sendJson(response, { id, result: { content: [] } }));
  });
  const gateway = await gatewayOf({ one: { url: upstream.url } });
  const client = await gateway.connect();
  const held = run(client, 'go', { hold: true });
  await expect.poll(() => release).toBeDefined();
  expect(await textFrom(client, 'go', { drop: true })).toContain('may have run');
  await expect.poll(() => upstream.requestsFor('ping')).toHaveLength(1);
  release();
  expect(await held).toEqual({ content: [] });
  expect(upstream.requestsFor('tools/call')).toHaveLength(2);
});

describe('deadlines', () => {
  test('a silent call times out and is cancelled at the server, while progress keeps another alive', async () => {
    const client = await (await gatewayOf({ one: scripted({}, { timeout: 2 }) })).connect();
    const ticking = runWith(
      'legacy',
      client,
      { name: 'tick', arguments: { times: 30, ms: 100 } },
      { onprogress() {} },
    );
    expect(await textFrom(client, 'hang')).toContain('timed out after 2 s');
    expect(textOf(await ticking)).toBe('ticked');
    const received = await jsonFrom(client, 'received');
    const { id } = received.find(({ params }) => params.name === 'hang');
    expect(received.filter(({ method }) => method === 'notifications/cancelled')).toMatchObject([
      { params: { requestId: id } },
    ]);
  });

  test('the deadline rests while a question is with the client', async () => {
    const gateway = await gatewayOf({
      one: scripted({}, { timeout: 1 }),
      two: scripted(only('hang'), { timeout: 2 }),
    });
    // The user takes as long to answer as a call with twice the deadline takes to fail.
    const client = await gateway.connect(
      'legacy',
      answering('legacy', 'user', () => run(client, 'two__hang')),
    );
    expect(await jsonFrom(client, 'ask')).toMatchObject({ action: 'accept' });
  });
});
