import type { Readable, Writable } from 'node:stream';
import type { Log } from '../io/log.ts';
import { isList, type Json } from '../model/json.ts';
import type { Proxy } from '../model/proxy.ts';
import { messageTooLarge } from '../model/rpc-error.ts';
import { createLineWriter, readLines } from '../protocol/lines.ts';
import { asMessage, type Id, idOf, isRequest, leadingId, trailingId } from '../protocol/message.ts';
import { claimedVersion, readClaims } from '../protocol/modern.ts';
import type { Wire } from '../protocol/wire.ts';
import { dispatchBatch } from './batch.ts';
import { asRpcError, type Channel, refuse } from './channel.ts';
import { dispatch, parseInput } from './dispatch.ts';
import { MAX_BACKLOG_BYTES } from './limits.ts';
import { openSessionStream } from './notices.ts';
import type { Sender } from './sender.ts';
import { Session } from './session.ts';
import { DEFAULT_TERMS } from './terms.ts';
import { Workload } from './workload.ts';

/** Long enough for a list that waits for a slow source, when requests are piped in. */
const DRAIN_AFTER_INPUT_MS = 15_000;
/** Clients kill a server two seconds after they signal it, and its own children must be stopped by then. */
const DRAIN_AFTER_CLOSE_MS = 500;
const FLUSH_MS = 5000;

export interface StdioServer {
  /** Resolves once the input has ended, or `close` was called, and the calls have been answered. */
  readonly done: Promise<void>;
  close(): Promise<void>;
}

/** All messages share the one output. While the client does not read it, its requests are not read and notices are dropped. */
function createChannel(input: Readable, output: Writable): Channel & { flush(): Promise<void> } {
  const writer = createLineWriter(output);
  const isBackedUp = () => output.writableLength > MAX_BACKLOG_BYTES;

  function write(message: Wire): void {
    writer.write(message);
    if (!isBackedUp() || input.isPaused()) return;
    input.pause();
    output.once('drain', () => input.resume());
  }

  return {
    get canStream() {
      return output.writable && !isBackedUp();
    },
    send(message) {
      if (!isBackedUp()) write(message);
    },
    end(answer) {
      if (answer !== undefined) write(answer);
    },
    flush: () =>
      new Promise((resolve) => {
        writer.flush();
        setTimeout(resolve, FLUSH_MS).unref();
        output.write('', () => resolve());
      }),
  };
}

/** Serves one proxy to whoever runs the process, in both eras. */
export function serveStdio(proxy: Proxy, input: Readable, output: Writable, log: Log): StdioServer {
  const workload = new Workload();
  const session = new Session(DEFAULT_TERMS);
  const channel = createChannel(input, output);

  function receive(line: Buffer): void {
    const sender: Sender = { proxy, caller: proxy.door.owner, workload, log, session, bytes: line.length };
    let value: Json | undefined;
    try {
      value = parseInput(line);
      if (isList(value)) return dispatchBatch(value, sender, channel);
      const message = asMessage(value);
      const isModern = isRequest(message) && claimedVersion(message.params) !== undefined;
      dispatch(message, sender, channel, isModern ? readClaims(message.params) : undefined);
      // It is refused only while the server shuts down.
      if (message.method === 'notifications/initialized')
        openSessionStream(sender, session, channel).catch(() => {});
    } catch (error) {
      refuse(channel, idOf(value), asRpcError(error, log));
    }
  }

  const { promise: finished, resolve: finish } = Promise.withResolvers<void>();
  const done = finished
    .then(() => {
      session.end();
      input.destroy();
    })
    .then(() => channel.flush());
  function stop(ms: number): void {
    session.stopAsking();
    void workload.drain(ms).then(finish);
  }

  // An oversized line may never end, so it is refused at once, and again if its id turns up only at its end.
  let refusedId: Id | null = null;
  readLines(
    input,
    receive,
    (start) => refuse(channel, (refusedId = leadingId(start)), messageTooLarge()),
    (end) => {
      const id = trailingId(end);
      if (refusedId === null && id !== null) refuse(channel, id, messageTooLarge());
    },
  );
  input.on('end', () => stop(DRAIN_AFTER_INPUT_MS)).on('error', () => stop(DRAIN_AFTER_CLOSE_MS));
  output.on('error', () => stop(0));

  return {
    done,
    close() {
      stop(DRAIN_AFTER_CLOSE_MS);
      return done;
    },
  };
}
