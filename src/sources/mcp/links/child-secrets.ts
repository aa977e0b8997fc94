import { isSecretSetting } from '../../../model/credentials.ts';
import type { StdioUpstream } from '../../../model/upstream.ts';

/** `AUTH_TYPE` and `--token-file` are about a secret, and hold none. */
const ABOUT_A_SECRET = /(?:^|[-_])(?:type|mode|method|provider|path|file|dir|host)$/i;

function secretsWithin(text: string): string[] {
  const [, scheme, user, password] = /(\w{1,20}):\/\/([^\s/:@]*):([^\s/@]+)@/.exec(text) ?? [];
  // In `postgres://postgres:postgres@…`, masking the password would hide the rest and protect nothing.
  const hasPassword = password !== undefined && password !== scheme && password !== user;
  return [
    ...(hasPassword ? [password] : []),
    ...(text.match(/(?<=\bBearer )[\w.~+/=-]+|(?<=[;\s](?:password|pwd)=)[^;\s]+/gi) ?? []),
  ];
}

/** The values of variables and options with names such as `API_KEY` and `--token`, bearer tokens, and the passwords in URLs and connection strings. */
export function secretsOfChild({ env, args }: StdioUpstream): string[] {
  const options = args.flatMap((arg, index): [string, string][] => {
    const [, name, value = args[index + 1]] = /^([\w-]+)=(.*)$/s.exec(arg) ?? /^(-[\w-]+)$/.exec(arg) ?? [];
    return name && value && !value.startsWith('--') ? [[name, value]] : [];
  });
  return [
    ...[...env, ...options].flatMap(([name, value]) =>
      isSecretSetting(name, value) && !ABOUT_A_SECRET.test(name) ? [value] : [],
    ),
    ...[...env.values(), ...args].flatMap(secretsWithin),
  ];
}
