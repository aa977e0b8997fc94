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

/** Lets a sender in again under today's rules. A door that cannot tell, as in an outage, changes nothing. */
export async function readmit(
  { proxy, headers, endpoint = '' }: Sender,
  onCaller: (caller: Caller) => void,
  onRefusal: (refusal: Refusal) => void,
): Promise<void> {
  const { door } = proxy;
  try {
    const caller = headers ? await door.authenticate(headers, endpoint) : door.owner;
    if (door === proxy.door) onCaller(caller);
  } catch (error) {
    if (error instanceof Refusal && error.status < 500) onRefusal(error);
  }
}
