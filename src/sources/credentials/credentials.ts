import type { Call } from '../../model/call.ts';
import type { Credentials, OutgoingHeaders } from '../../model/credentials.ts';
import type { HttpSettings } from '../../model/upstream.ts';
import { createMask } from './mask.ts';
import { basicOf, secretsOf, secretsOfHeader } from './secrets.ts';

function configuredHeaders({ auth, headers }: HttpSettings): OutgoingHeaders {
  const all = Object.fromEntries(headers);
  if (auth?.bearer !== undefined) all['authorization'] = `Bearer ${auth.bearer}`;
  if (auth?.basic) all['authorization'] = `Basic ${basicOf(auth.basic)}`;
  return all;
}

/** `url` is a remote MCP server's, for the tokens of `pegboard login`. */
export function createCredentials(_sourceId: string, settings: HttpSettings & { url?: string }): Credentials {
  const configured = configuredHeaders(settings);
  const maskConfigured = createMask(secretsOf(settings));
  // A client never replaces what the operator has set.
  const forwardable = settings.forwardHeaders.filter((name) => !Object.hasOwn(configured, name));

  const forwarded = (call?: Call): [string, string][] =>
    forwardable.flatMap((name) => {
      const value = call?.headers?.[name];
      return typeof value === 'string' ? [[name, value]] : [];
    });

  return {
    headers: (call) =>
      forwardable.length === 0 ? configured : { ...Object.fromEntries(forwarded(call)), ...configured },
    renew: () => false,
    mask(text, call) {
      const masked = maskConfigured(text);
      if (forwardable.length === 0) return masked;
      return createMask(forwarded(call).flatMap(([name, value]) => secretsOfHeader(name, value)))(masked);
    },
  };
}
