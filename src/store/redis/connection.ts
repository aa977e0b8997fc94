import { once } from 'node:events';
import { unescape } from 'node:querystring';
import { Redis } from 'ioredis';
import { MASK } from '../../model/credentials.ts';
import { loadError, messageOf } from '../../model/diagnostic.ts';
import { KEYS, SCRIPTS, type Replies } from './scripts.ts';
import { createWatchdog } from './watchdog.ts';

/** How long Redis may be silent before it counts as away. */
const TIMEOUT_MS = 2000;
/** For a connection that hangs before it is ready, which the watchdog does not see. */
const HANDSHAKE_MS = 30_000;
const RECONNECT_MS = 250;

type Argument = string | number;
type Scripted = Record<keyof Replies, (args: readonly Argument[]) => Promise<unknown>>;

export interface Connection {
  /** The host and port, without credentials. */
  readonly address: string;
  readonly isReady: boolean;
  /** Rejects at once while Redis is away, and never with a message that holds the password. */
  run<N extends keyof Replies>(
    script: N,
    args: readonly Argument[],
    keys?: readonly string[],
  ): Promise<Replies[N]>;
  close(): void;
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url?.hostname && /^rediss?:$/.test(url.protocol) && /^\/?\d*$/.test(url.pathname)) return url;
  throw loadError('invalid-setting', '`redis` is not the URL of a Redis server', {
    hint: 'Write redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS. Percent-encode the password.',
  });
}

/** Resolves after the first attempt, whatever came of it. The connection then mends itself until it is closed. */
export async function connect(text: string): Promise<Connection> {
  const url = parseUrl(text);
  const password = unescape(url.password);
  const reasonOf = (error: unknown): string => {
    const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    return password ? reason.replaceAll(password, MASK) : reason;
  };
  const redis = new Redis(url.href, {
    scripts: SCRIPTS,
    protocol: 2,
    connectTimeout: TIMEOUT_MS,
    socketTimeout: HANDSHAKE_MS,
    disconnectTimeout: 0,
    retryStrategy: () => RECONNECT_MS,
    // After a failover the address leads to the new primary, but this connection still to the old.
    reconnectOnError: ({ message }) => message.includes('READONLY'),
    // Nothing waits for Redis to return, and nothing is sent twice.
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
  });

  let failure: string | undefined;
  redis.on('connect', () => (failure = undefined));
  redis.on('error', (error) => (failure = reasonOf(error)));
  await once(redis, 'ready', { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {});

  const watchdog = createWatchdog(TIMEOUT_MS, () => redis.stream.destroy(new Error('it does not answer')));
  // ioredis carries on in database 0 when the one asked for is refused.
  const isReady = (): boolean => redis.status === 'ready' && failure === undefined;

  return {
    address: url.host,
    get isReady() {
      return isReady();
    },
    async run<N extends keyof Replies>(script: N, args: readonly Argument[], keys: readonly string[] = KEYS) {
      if (!isReady()) throw new Error(failure ?? 'there is no connection');
      try {
        const reply = (redis as unknown as Scripted)[script]([keys.length, ...keys, ...args]);
        return (await watchdog.watch(reply)) as Replies[N];
      } catch (error) {
        // No `cause`: ioredis attaches the command's arguments to its errors.
        throw new Error(isReady() ? reasonOf(error) : (failure ?? 'the connection was lost'));
      }
    },
    close() {
      watchdog.stop();
      redis.disconnect();
    },
  };
}
