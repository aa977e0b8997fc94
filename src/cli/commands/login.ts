import { spawn } from 'node:child_process';
import { createLoader } from '../../config/loader.ts';
import { UsageError } from '../../config/request.ts';
import { isBlocking, LoadError, messageOf } from '../../model/diagnostic.ts';
import type { RemoteUpstream } from '../../model/upstream.ts';
import { takesLogin } from '../../sources/credentials/login-tokens.ts';
import { createMask } from '../../sources/credentials/mask.ts';
import { secretsOf } from '../../sources/credentials/secrets.ts';
import { type SignIn, signIn } from '../../sources/credentials/sign-in.ts';
import { type Flags, requestOf } from '../open.ts';

const OPENERS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

function show({ href }: URL): void {
  process.stderr.write(`Sign in at this address:\n\n  ${href}\n\n`);
  if (!process.stderr.isTTY) return;
  const [command, ...args] = OPENERS[process.platform] ?? ['xdg-open'];
  // Without a desktop, the address above will do.
  spawn(command, [...args, href], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

async function findServer(id: string, inputs: string[], flags: Flags): Promise<RemoteUpstream> {
  const { proxies, diagnostics } = await createLoader(requestOf(inputs, flags))();
  const servers = proxies
    .filter((proxy) => flags.proxy === undefined || proxy.id === flags.proxy)
    .flatMap(({ sources }) => sources)
    .flatMap((source) =>
      source.upstream.kind === 'remote' ? { id: source.id, upstream: source.upstream } : [],
    );
  const upstream = servers.find((server) => server.id === id)?.upstream;
  if (!upstream) {
    if (diagnostics.some(isBlocking)) throw new LoadError(diagnostics);
    const ids = [...new Set(servers.map((server) => server.id))].join(', ');
    throw new UsageError(
      `"${id}" is not an MCP server with a URL. ${ids ? `These are: ${ids}` : 'The inputs have none.'}`,
    );
  }
  if (!takesLogin(upstream))
    throw new UsageError(
      `"${id}" has credentials of its own. Remove its \`auth\` or Authorization header to use a login.`,
    );
  return upstream;
}

/** Signs in to a hosted MCP server with OAuth. */
export async function run(
  source: string,
  inputs: string[],
  flags: Flags & Pick<SignIn, 'clientId' | 'port' | 'scope'>,
): Promise<number> {
  const upstream = await findServer(source, inputs, flags);
  const { clientId, port, scope } = flags;
  const clientSecret = process.env.PEGBOARD_CLIENT_SECRET;
  try {
    const { path, isRenewable } = await signIn(upstream, { clientId, clientSecret, port, scope, show });
    process.stderr.write(`Signed in to ${source}. The tokens are in ${path}\n`);
    if (!isRenewable)
      process.stderr.write('The server gave no refresh token, so sign in again when this one expires.\n');
    return 0;
  } catch (error) {
    const mask = createMask([...secretsOf(upstream), clientSecret ?? '']);
    // The message may quote the server.
    const reason = mask(messageOf(error))
      .replaceAll(/\p{Cc}+/gu, ' ')
      .slice(0, 500);
    process.stderr.write(`Could not sign in to ${source}: ${reason}\n`);
    return 1;
  }
}
