import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const PATH = '/callback';
const WAIT_MINUTES = 5;

export interface Callback {
  url: string;
  /** The query that the browser came back with. */
  answer(): Promise<URLSearchParams>;
  close(): void;
}

/** Listens on loopback for the browser's return (RFC 8252, 7.3). A request with another state is turned away, and ends nothing. */
export async function listenForCallback(port: number, state: string): Promise<Callback> {
  const server = createServer();
  const { promise: returned, resolve, reject } = Promise.withResolvers<URLSearchParams>();
  server.on('request', ({ url = '' }, response) => {
    const query = new URLSearchParams(url.startsWith(`${PATH}?`) ? url.slice(PATH.length) : '');
    const isOurs = query.get('state') === state;
    response.writeHead(isOurs ? 200 : 400, {
      'content-type': 'text/plain; charset=utf-8',
      'cache-control': 'no-store',
    });
    if (isOurs) response.on('close', () => resolve(query));
    response.end(
      isOurs
        ? 'You can close this page and return to the terminal.'
        : 'This is not the sign-in that Pegboard is waiting for.',
    );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${PATH}`,
    answer() {
      const giveUp = (): void => reject(new Error(`nobody signed in within ${WAIT_MINUTES} minutes`));
      setTimeout(giveUp, WAIT_MINUTES * 60_000).unref();
      return returned;
    },
    close: () => server.close().closeAllConnections(),
  };
}
