import { asList, asObject } from '../../model/json.ts';
import { RpcError, UNSUPPORTED_VERSION } from '../../model/rpc-error.ts';
import { LEGACY_VERSIONS, MODERN_VERSION } from '../../protocol/codec.ts';
import { isModernError } from '../../protocol/modern.ts';
import type { Connection } from './connection.ts';
import { Failure, toFailure } from './failure.ts';
import type { Link } from './links/link.ts';
import { pause } from './retry.ts';

/** Some legacy servers ignore a method that they do not know. */
const SILENCE_MS = 3000;
/** These say nothing about the era. */
const OUTAGES = new Set<number | undefined>([401, 407, 408, 429, 502, 503, 504]);
const MAYBE_SSE = new Set<number | undefined>([400, 404, 405]);

type Transport = Link['transport'];
type Open = (transport: Transport) => Connection;

/** Whether the server is modern. Rejects where its answer, or the lack of one, does not tell. */
async function probe(connection: Connection): Promise<boolean> {
  try {
    return (await connection.discover()).includes(MODERN_VERSION);
  } catch (error) {
    if (error instanceof RpcError) {
      const supported = error.code === UNSUPPORTED_VERSION ? asList(asObject(error.data).supported) : [];
      if (!isModernError(error.code) || LEGACY_VERSIONS.some((version) => supported.includes(version)))
        return false;
    } else {
      const { kind, status } = toFailure(error);
      const isOutage = kind === 'unreachable' || (kind === 'refused' && (!status || OUTAGES.has(status)));
      if (!isOutage && !connection.failure) return false;
    }
    throw error;
  }
}

async function overHttp(open: Open, mayBeSse: boolean): Promise<Connection> {
  const connection = open('http');
  try {
    if (!(await probe(connection))) await connection.initialize();
    return connection;
  } catch (error) {
    if (!mayBeSse || !(error instanceof Failure) || !MAYBE_SSE.has(error.status)) throw error;
    return overChannel(open, 'sse').catch((second: unknown) => {
      throw MAYBE_SSE.has(toFailure(second).status) ? error : second;
    });
  }
}

/** On stdio and HTTP+SSE all messages share one channel, whose era the first ones may fix. */
async function overChannel(open: Open, transport: Transport): Promise<Connection> {
  const first = open(transport);
  let isModern: boolean | undefined;
  const probed = probe(first).then((found) => (isModern = found));
  try {
    if (await Promise.race([probed, pause(SILENCE_MS)])) return first;
    // Silence may also be a slow start, after which both requests are answered.
    const isRefused = await first.initialize().then(
      () => false,
      async (error: unknown) => {
        if (error instanceof RpcError && (await probed)) return true;
        throw error;
      },
    );
    if (isRefused) await first.discover();
    if (isRefused || !isModern) return first;
  } catch (error) {
    // Some legacy servers quit unless `initialize` comes first.
    if (first.failure?.kind !== 'lost') throw error;
  }
  // What the first channel has been told may have fixed the wrong era.
  await first.close();
  const second = open(transport);
  await (isModern ? second.discover() : second.initialize());
  return second;
}

/** Finds out a server's era, and its transport if that is not given. `open` closes what it opened before. */
export const negotiate = (open: Open, transport: Transport | undefined): Promise<Connection> =>
  transport === 'stdio' || transport === 'sse' ? overChannel(open, transport) : overHttp(open, !transport);
