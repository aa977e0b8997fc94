import type { Call } from '../../../model/call.ts';
import { MAX_TIMER_MS } from '../../../model/limits.ts';
import { Failure, toFailure } from '../failure.ts';
import type { Pending } from '../requests.ts';
import { createTask, stop } from '../task.ts';
import { isSuccess } from './http-reply.ts';
import type { Link, Peer } from './link.ts';
import { type Endpoint, GET_HEADERS, POST_HEADERS, type Remote } from './remote.ts';
import { Teller } from './teller.ts';

/** HTTP+SSE of 2024-11-05: one stream carries all that the server says, and first of all where to post. */
export function openSseLink(remote: Remote, owner: () => Call | undefined, peer: Peer): Link {
  const task = createTask();
  const teller = new Teller(remote);
  const { promise: announced, resolve: onEndpoint } = Promise.withResolvers<Endpoint>();

  // The stream is the session, so a silent one is put to the test and not simply opened again.
  const { sseReadTimeout } = remote.upstream;
  const silence = sseReadTimeout
    ? setInterval(() => peer.events.onDoubt(), Math.min(sseReadTimeout * 1000, MAX_TIMER_MS)).unref()
    : undefined;

  function onEvent(data: string, type: string): void {
    silence?.refresh();
    if (type === 'message') peer.receive(data);
    if (type !== 'endpoint') return;
    const endpoint = remote.endpoint(data);
    if (endpoint) onEndpoint(endpoint);
    else peer.lose(new Failure('unusable', 'it asks for its messages at another origin'));
  }

  remote.send(remote.endpoint()!, { method: 'GET', headers: GET_HEADERS, call: owner(), task, onEvent }).then(
    (reply) =>
      peer.lose(reply.text === undefined ? new Failure('lost', 'its stream ended') : remote.failureOf(reply)),
    (error) => peer.lose(toFailure(error)),
  );

  async function post(body: string, pending: Pending): Promise<void> {
    const { call = owner() } = pending.outgoing;
    const request = { method: 'POST', headers: POST_HEADERS, body, call, task: pending } as const;
    const reply = await remote.send(await announced, request);
    if (isSuccess(reply.status)) return;
    const failure = remote.failureOf(reply);
    peer.fail(pending.id, failure);
    if (reply.status === 404) peer.lose(failure);
  }

  return {
    transport: 'sse',
    hasSession: true,
    send: (text, pending) =>
      void post(text, pending).catch((error) => peer.fail(pending.id, toFailure(error))),
    tell: async (text, call = owner()) => teller.tell(await announced, POST_HEADERS, text, call),
    async close() {
      clearInterval(silence);
      teller.close();
      stop(task);
    },
  };
}
