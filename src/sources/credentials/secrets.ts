import { unescape } from 'node:querystring';
import { isSecretName, isSecretSetting } from '../../model/credentials.ts';
import type { Json } from '../../model/json.ts';
import type { HttpSettings, Login, RestUpstream } from '../../model/upstream.ts';

export const basicOf = ({ username, password }: Login): string =>
  Buffer.from(`${username}:${password}`).toString('base64');

/** Some APIs take their key as the user name, with an empty or a token password such as `x`. */
const secretsOfLogin = (login: Login): string[] => [
  basicOf(login),
  login.password,
  ...(login.password.length <= 1 ? [login.username] : []),
];

function secretsOfPair(pair: string): string[] {
  const [username = '', ...rest] = pair.split(':');
  return secretsOfLogin({ username, password: rest.join(':') });
}

export function secretsOfHeader(name: string, value: string): string[] {
  if (!isSecretName(name)) return [];
  if (name === 'cookie') return value.split(';').map((pair) => pair.slice(pair.indexOf('=') + 1).trim());
  const [, scheme, credential = value] = /^([a-z-]+) +(\S.*)$/i.exec(value) ?? [];
  if (scheme?.toLowerCase() !== 'basic') return [value, credential];
  return [credential, ...secretsOfPair(Buffer.from(credential, 'base64').toString())];
}

const secretsOfArgument = (name: string, value: Json): string[] =>
  typeof value === 'string' && isSecretSetting(name, value) ? secretsOfHeader(name.toLowerCase(), value) : [];

function secretsOfUrl(url: string | undefined): string[] {
  if (!url || !URL.canParse(url)) return [];
  const { username, password, searchParams } = new URL(url);
  return [
    ...(username || password
      ? secretsOfLogin({ username: unescape(username), password: unescape(password) })
      : []),
    ...[...searchParams].flatMap(([name, value]) => (isSecretName(name) ? [value] : [])),
  ];
}

/** Every secret that a source's settings hold. */
export function secretsOf(
  settings: HttpSettings & { url?: string } & Partial<Pick<RestUpstream, 'baseUrl' | 'fixed'>>,
): string[] {
  const { auth = {}, headers, url, baseUrl, fixed = [] } = settings;
  const client = auth.clientCredentials ?? auth.tokenExchange;
  const values = [
    auth.bearer,
    auth.basic,
    auth.apiKey?.value,
    client && { username: client.clientId, password: client.clientSecret },
    ...(auth.schemes?.values() ?? []),
  ];
  return [
    ...values.flatMap((value) => (typeof value === 'object' ? secretsOfLogin(value) : (value ?? []))),
    // A basic scheme's value may be written as user:password.
    ...[...(auth.schemes?.values() ?? [])].flatMap((value) =>
      typeof value === 'string' && value.includes(':') ? secretsOfPair(value) : [],
    ),
    ...[...headers].flatMap(([name, value]) => secretsOfHeader(name, value)),
    ...[...fixed].flatMap(([name, value]) => secretsOfArgument(name, value)),
    ...[url, baseUrl, client?.tokenUrl].flatMap(secretsOfUrl),
  ];
}
