import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

const answerEmpty = (_request, response) => response.setHeader('content-type', 'application/json').end('{}');

/** An HTTP server on loopback that records its requests, for the length of the test. */
export async function startUpstream(answer = answerEmpty) {
  const received = [];
  const server = createServer(async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => []);
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body: Buffer.concat(chunks),
    };
    received.push(request);
    answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received, server };
}
