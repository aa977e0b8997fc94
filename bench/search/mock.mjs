import { once } from 'node:events';
import { createServer } from 'node:http';

/** Real documents name real hosts, so their base URL is pointed here. It keeps no process alive. */
export async function startMock() {
  const server = createServer((_, response) =>
    response.setHeader('content-type', 'application/json').end('{}'),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
