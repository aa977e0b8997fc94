import type { Log } from '../io/log.ts';
import type { Caller, IncomingHeaders } from '../model/call.ts';
import type { Proxy } from '../model/proxy.ts';
import { Refusal } from '../model/rpc-error.ts';
import type { Session } from './session.ts';
import type { Workload } from './workload.ts';

/** Who sent a message, and to where. */
export interface Sender {
  readonly proxy: Proxy;
  readonly caller: Caller;
  readonly workload: Workload;
  readonly log: Log;
  /** Over HTTP: the request's headers, and the proxy's public URL. */
  readonly headers?: IncomingHeaders;
  readonly endpoint?: string;
  /** A legacy client's session. On stdio there is always one, since a cancellation of either era names its call by id. */
  session?: Session;
  bytes: number;
}

/** The sender's caller under the newest rules. Rejects with a Refusal. */
export async function authenticateAgain(sender: Sender): Promise<Caller> {
  const { proxy, headers, endpoint = '' } = sender;
  const { door } = proxy;
  const caller = headers ? await door.authenticate(headers, endpoint) : door.owner;
  return door === proxy.door ? caller : authenticateAgain(sender);
}

/** Checks on the sender of an open stream. A door that cannot tell, as in an outage, changes nothing. */
export function readmit(
  sender: Sender,
  onCaller: (caller: Caller) => void,
  onRefusal: (refusal: Refusal) => void,
): void {
  authenticateAgain(sender)
    .then(onCaller)
    .catch((error: unknown) => {
      if (error instanceof Refusal && error.status < 500) onRefusal(error);
    });
}
