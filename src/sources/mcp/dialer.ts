import type { Log } from '../../io/log.ts';
import type { Call } from '../../model/call.ts';
import type { RemoteUpstream, StdioUpstream } from '../../model/upstream.ts';
import { createMask } from '../credentials/mask.ts';
import { Connection, type Settings } from './connection.ts';
import { secretsOfChild } from './links/child-secrets.ts';
import { HttpLink } from './links/http-link.ts';
import type { Link } from './links/link.ts';
import { Remote } from './links/remote.ts';
import { openSseLink } from './links/sse-link.ts';
import { openStdioLink } from './links/stdio-link.ts';

const MAX_LINE_LENGTH = 2000;

/** Opens a connection that has yet to shake hands. `owner` is the caller whose session it is. */
export type Dial = (
  transport: Link['transport'],
  events: Settings['events'],
  owner?: () => Call,
) => Connection;

function dialChild(id: string, upstream: StdioUpstream, log: Log): Dial {
  const secrets = { mask: createMask(secretsOfChild(upstream)) };
  function print(line: string): string {
    const shown = secrets.mask(line).trimEnd().slice(0, MAX_LINE_LENGTH);
    log.info(`${id}: ${shown}`, { source: id });
    return shown;
  }
  return (_, events) =>
    new Connection({ timeout: upstream.timeout, secrets, events }, (peer) =>
      openStdioLink(upstream, print, peer),
    );
}

function dialRemote(id: string, upstream: RemoteUpstream): Dial {
  const remote = new Remote(id, upstream);
  return (transport, events, owner: () => Call | undefined = () => undefined) => {
    const secrets = { mask: (text: string, call = owner()) => remote.credentials.mask(text, call) };
    return new Connection({ timeout: upstream.timeout, secrets, events }, (peer) =>
      transport === 'sse' ? openSseLink(remote, owner, peer) : new HttpLink(remote, owner, peer),
    );
  };
}

export const createDialer = (id: string, upstream: StdioUpstream | RemoteUpstream, log: Log): Dial =>
  upstream.kind === 'stdio' ? dialChild(id, upstream, log) : dialRemote(id, upstream);
