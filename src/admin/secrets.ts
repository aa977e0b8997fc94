import { GATEWAY } from '../config/kind.ts';
import { upstreamUrlOf } from '../config/tyk/classify.ts';
import { asObject, asText, isList, isObject, type Json, type JsonObject, mapValues } from '../model/json.ts';
import { refuse } from './route.ts';

const MASK = '********';

const SECRET_KEY = /(?:secret|password|passphrase|token|privatekey|apikey)$/i;
/** Any header that is added to a request may be a credential. */
const HEADER_VALUE = /\/(?:add|headers)\/[^/]*(?:\/value)?$/;
/** A JWT scheme's `source` may be an HMAC key. */
const JWT_SOURCE = /\/securitySchemes\/[^/]*\/source$/;

type Replace = (text: string, path: string, key: string, holder?: JsonObject) => string;

/** List items go by their name or id where they have one, so that reordering them moves no secret. */
function mapStrings(
  value: Json | undefined,
  path: string,
  key: string,
  replace: Replace,
  holder?: JsonObject,
): Json | undefined {
  if (typeof value === 'string') return replace(value, path, key, holder);
  const descend = (child: Json | undefined, step: string): Json | undefined =>
    mapStrings(child, `${path}/${step.replaceAll('/', '~1')}`, step, replace, asObject(value));
  if (isObject(value)) return mapValues(value, descend);
  if (!isList(value)) return value;
  const seen = new Map<string, number>();
  return value.map((item) => {
    const label = asText(asObject(item).name ?? asObject(item).id) ?? '';
    seen.set(label, (seen.get(label) ?? 0) + 1);
    return descend(item, `${label}[${seen.get(label)! - 1}]`) ?? null;
  });
}

/** Visits the parts of a definition that can hold a secret. The API's own schemas are left alone. */
function mapSettings(data: JsonObject, replace: Replace): JsonObject {
  const mapped = { ...data };
  for (const key of [GATEWAY, 'servers'])
    if (key in data) mapped[key] = mapStrings(data[key], key, key, replace);
  return mapped;
}

const isUrl = (text: string): boolean => /^[a-z]+:\/\//i.test(text);

/** Hides a URL's user information and query values. */
export const maskUrl = (url: string): string =>
  url
    .replace(/^([a-z][a-z\d+.-]*:\/\/)[^/?#]*@/i, `$1${MASK}@`)
    .replace(/\?.*/s, (query) => query.replaceAll(/=[^&]+/g, `=${MASK}`));

const mask: Replace = (text, path, key, holder) => {
  if (text === '' || /^env:\/\/\w+$/.test(text)) return text;
  const isHeader = HEADER_VALUE.test(path) && !(key === 'name' && path.endsWith(']/name'));
  // Some APIs take their key as the user name, with an empty or a token password.
  const isKey = key === 'username' && (asText(holder?.password) ?? '').length <= 1;
  if (SECRET_KEY.test(key) || isKey || isHeader || JWT_SOURCE.test(path)) return MASK;
  return isUrl(text) ? maskUrl(text) : text;
};

export const maskSecrets = (data: JsonObject): JsonObject => mapSettings(data, mask);

/** The secrets of a definition by their paths, each with what stands for it in answers. */
function secretsOf(data: JsonObject): Map<string, { text: string; masked: string }> {
  const secrets = new Map<string, { text: string; masked: string }>();
  mapSettings(data, (text, path, key, holder) => {
    const masked = mask(text, path, key, holder);
    if (masked !== text) secrets.set(path, { text, masked });
    return text;
  });
  return secrets;
}

export const sendsSecrets = (data: JsonObject): boolean =>
  secretsOf(data)
    .keys()
    .some((path) => !JWT_SOURCE.test(path));

function originOf(url: string): string {
  if (!URL.canParse(url)) return url;
  const { protocol, host } = new URL(url);
  return `${protocol}//${host.replace(/__mcp-server$/, '')}`;
}

/** Everywhere that a definition's secrets may be sent, as text to compare. */
export function destinationsOf(data: JsonObject): string {
  const destinations = [originOf(upstreamUrlOf(data) ?? '')];
  mapSettings(data, (text, path, key) => {
    if (/^token(?:Url|Endpoint)$/i.test(key)) destinations.push(`${path} ${originOf(text)}`);
    return text;
  });
  return JSON.stringify(destinations.sort());
}

/** Puts the stored secrets back where a masked answer is sent in again, unless they would go somewhere new. */
export function restoreSecrets(data: JsonObject, stored: JsonObject | undefined): JsonObject {
  const secrets = secretsOf(stored ?? {});
  const isMoved = stored !== undefined && destinationsOf(data) !== destinationsOf(stored);
  return mapSettings(data, (text, path) => {
    if (isUrl(text) ? !text.includes(MASK) : text !== MASK) return text;
    const secret = secrets.get(path);
    const setting = path.replaceAll('/', '.').replaceAll('.[', '[');
    if (secret?.masked !== text)
      refuse(400, `${setting} is masked, but no such value is stored there. Write it in full.`);
    if (isMoved)
      refuse(
        400,
        `${setting} is masked, but the upstream's origin or a token URL has changed. Write it in full.`,
      );
    return secret.text;
  });
}
