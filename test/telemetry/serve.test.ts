import { expect, test } from 'vitest';
import { folderWith, serve } from '../support/cli.ts';
import { connectHttp, ERAS } from '../support/clients.ts';
import { codeBlocks, readPage } from '../support/docs.ts';
import { startUpstream } from '../support/upstream.ts';
import { TRACEPARENT } from './support.ts';

const PAGE = 'docs/telemetry.md';

/** Makes a call that works, one that the upstream fails, and one to a tool that does not exist. */
async function makeCalls(era) {
  const upstream = await startUpstream(({ url }, response) =>
    response
      .writeHead(url.endsWith('lost') ? 404 : 200, { 'content-type': 'application/json' })
      .end('{"a":"marker"}'),
  );
  const parameters = [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }];
  const document = {
    openapi: '3.0.3',
    info: { title: 'Orders', version: '1' },
    servers: [{ url: upstream.url }],
    paths: { '/orders/{id}': { get: { operationId: 'get_order', parameters, responses: {} } } },
  };
  const server = await serve(['orders.json'], { cwd: folderWith({ 'orders.json': document }) });
  const headers = { traceparent: TRACEPARENT.replace(/01$/, '00') };
  const client = await connectHttp(era, `${server.origin}/mcp`, { headers });
  const _meta = { traceparent: TRACEPARENT, tracestate: 'a=1' };
  await client.callTool({ name: 'get_order', arguments: { id: 'marker' }, _meta });
  await client.callTool({ name: 'get_order', arguments: { id: 'lost' } });
  await expect(client.callTool({ name: 'marker', arguments: {} })).rejects.toThrow('Unknown tool');
  return { server, upstream, headers, _meta };
}

test.each(ERAS)("a %s client's calls are logged and traced, without its text", async (era) => {
  const { server, upstream, headers, _meta } = await makeCalls(era);
  expect(upstream.received.map((request) => request.headers)).toMatchObject([_meta, headers]);
  await server.stop();
  const lines = server
    .stderr()
    .match(/^.*"message":"call".*$/gm)
    .map((line) => JSON.parse(line));
  expect(lines).toMatchObject([
    {
      proxy: 'default',
      tool: 'get_order',
      source: 'orders',
      outcome: 'ok',
      upstreamStatus: 200,
      replyBytes: 14,
    },
    { outcome: 'error', upstreamStatus: 404 },
    { outcome: 'unknown' },
  ]);
  expect(Object.keys(lines[0])).toEqual(Object.keys(JSON.parse(codeBlocks(PAGE, 'json')[0])));
  expect(server.stderr()).not.toContain('marker');
});

test('the metrics count the calls, and the docs list each', async () => {
  const { server } = await makeCalls('modern');
  const response = await fetch(`${server.origin}/metrics`);
  const text = await response.text();
  const labels = 'proxy="default",source="orders"';
  expect(response.headers.get('content-type')).toContain('version=0.0.4');
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      `pegboard_calls_total{${labels},tool="get_order",outcome="ok"} 1`,
      `pegboard_calls_total{${labels},tool="get_order",outcome="error"} 1`,
      'pegboard_calls_total{proxy="default",source="",tool="",outcome="unknown"} 1',
      `pegboard_call_duration_seconds_bucket{${labels},le="+Inf"} 2`,
      `pegboard_call_duration_seconds_count{${labels}} 2`,
      `pegboard_upstream_replies_total{${labels},status="4xx"} 1`,
      `pegboard_reply_bytes_total{${labels}} 28`,
      `pegboard_source_up{${labels}} 1`,
      'pegboard_tools{proxy="default"} 1',
    ]),
  );
  expect(text).not.toContain('marker');
  const documented = readPage(PAGE).match(/(?<=^\| `)(?:pegboard|process|nodejs)_\w+/gm);
  expect(text.match(/(?<=^# TYPE )\w+/gm)).toEqual(documented);
});
