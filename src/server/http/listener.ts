import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';
import { readText } from '../../io/read-text.ts';
import type { ServerConfig } from '../../model/config.ts';
import { type LoadError, loadError, messageOf } from '../../model/diagnostic.ts';
import { DRAIN_MS, HEARTBEAT_MS, MAX_CONNECTIONS, TRANSIT_MS } from '../limits.ts';
import type { Handler } from './endpoint.ts';

export interface Listener {
  /** The origin, with the port that was taken. */
  readonly url: string;
  /** Stops accepting, and closes each connection once it is idle. Close the endpoint alongside, to end its streams. */
  close(): Promise<void>;
}

const TIMEOUTS = {
  headersTimeout: TRANSIT_MS / 2,
  requestTimeout: TRANSIT_MS,
  connectionsCheckingInterval: HEARTBEAT_MS,
  // Longer than the 60 s of common load balancers, which fail a request if the server closes first.
  keepAliveTimeout: 75_000,
};

async function create(handler: Handler, tls: ServerConfig['tls']): Promise<Server> {
  if (!tls) return createServer(TIMEOUTS, handler);
  const https = await import('node:https');
  const files = { cert: readText(tls.cert), key: readText(tls.key) };
  try {
    return https.createServer({ ...TIMEOUTS, ...files, handshakeTimeout: TIMEOUTS.headersTimeout }, handler);
  } catch (error) {
    throw loadError('cannot-listen', `the TLS certificate and key cannot be used: ${messageOf(error)}`, {
      at: { file: tls.cert },
      hint: 'server.tls needs a PEM certificate and the unencrypted PEM key that belongs to it.',
    });
  }
}

function cannotListen(error: NodeJS.ErrnoException, { host, port }: ServerConfig): LoadError {
  const otherPort = { hint: 'Choose another with --port, or --port 0 for any that is free.' };
  if (error.code === 'EADDRINUSE')
    return loadError('cannot-listen', `port ${port} is already in use on ${host}`, otherPort);
  if (error.code === 'EACCES')
    return loadError('cannot-listen', `this user may not listen on port ${port}`, otherPort);
  return loadError('cannot-listen', `cannot listen on ${host}, port ${port}: ${error.message}`, {
    hint: '--host takes an address of this machine, such as 127.0.0.1 or 0.0.0.0.',
  });
}

/** Rejects with a LoadError if the address or the TLS files cannot be used. */
export async function listen(handler: Handler, config: ServerConfig): Promise<Listener> {
  const { host, port, tls } = config;
  const server = await create(handler, tls);
  const sockets = new Set<Socket>();
  server.maxConnections = MAX_CONNECTIONS;
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (error) {
    throw cannotListen(error as NodeJS.ErrnoException, config);
  }
  // Accepting fails while the process is out of file descriptors, which passes.
  server.on('error', () => {});

  async function close(): Promise<void> {
    const deadline = Date.now() + DRAIN_MS + 500;
    const timer = setInterval(() => {
      server.closeIdleConnections();
      // Node does not count a connection as idle before its first request.
      for (const socket of sockets) if (socket.bytesRead === 0 || Date.now() > deadline) socket.destroy();
    }, 20);
    await new Promise((resolve) => server.close(resolve));
    clearInterval(timer);
  }

  const taken = (server.address() as AddressInfo).port;
  return { url: `${tls ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${taken}`, close };
}
