import { isTooDeep, opensTooMany, parseJson, stringifyJson } from '../io/json.ts';
import { isObject, type Json, type JsonObject } from '../model/json.ts';
import { MAX_DEPTH } from '../model/limits.ts';
import {
  INVALID_PARAMS,
  INVALID_REQUEST,
  PARSE_ERROR,
  RESOURCE_NOT_FOUND,
  RpcError,
} from '../model/rpc-error.ts';

export type Id = string | number | bigint;
export type ErrorObject = { code: number; message: string; data?: Json };

export type Request = { id: Id; method: string; params?: JsonObject };
export type Notification = { id?: undefined; method: string; params?: JsonObject };
export type Response =
  | { id: Id; method?: undefined; result: JsonObject; error?: undefined }
  | { id?: Id | null; method?: undefined; result?: undefined; error: ErrorObject };
export type Message = Request | Notification | Response;

export const isId = (id: Json | undefined): id is Id =>
  typeof id === 'string' || Number.isInteger(id) || typeof id === 'bigint';

export const isRequest = (message: Message): message is Request =>
  message.method !== undefined && message.id !== undefined;

const tooDeep = (): RpcError =>
  new RpcError(INVALID_REQUEST, `The message nests deeper than ${MAX_DEPTH} levels.`);

/** Beyond this length, parsing brackets upon brackets would take long and much memory, so they are counted first. */
const LONG_TEXT = 256 * 1024;

/** The JSON of one message or batch. The transport has checked its size. Throws an RpcError. */
export function parseMessage(text: string): Json {
  if (text.length > LONG_TEXT && opensTooMany(text)) throw tooDeep();
  let value: Json;
  try {
    value = parseJson(text);
  } catch (error) {
    // The parser's own words quote the text, which may hold a secret.
    throw error instanceof RangeError
      ? tooDeep()
      : new RpcError(PARSE_ERROR, 'The message is not valid JSON.');
  }
  if (text.length > 2 * MAX_DEPTH && isTooDeep(value)) throw tooDeep();
  return value;
}

function faultOf(value: Json): string | undefined {
  if (!isObject(value)) return 'it must be an object';
  const { jsonrpc, id, method, params, result, error } = value;
  if (jsonrpc !== '2.0') return '"jsonrpc" must be "2.0"';
  if (method === undefined && error !== undefined) {
    const isWhole = isObject(error) && Number.isInteger(error.code) && typeof error.message === 'string';
    return isWhole ? undefined : '"error" must have an integer "code" and a "message"';
  }
  if (id !== undefined && !isId(id)) return '"id" must be a string or an integer';
  if (method === undefined) {
    return id !== undefined && isObject(result)
      ? undefined
      : 'it needs a "method", or an "id" and a "result"';
  }
  if (typeof method !== 'string') return '"method" must be a string';
  return params === undefined || isObject(params) ? undefined : '"params" must be an object';
}

/** Throws an RpcError for anything but a request, a notification or a response. */
export function asMessage(value: Json): Message {
  const fault = faultOf(value);
  if (fault) throw new RpcError(INVALID_REQUEST, `The message is not JSON-RPC 2.0: ${fault}.`);
  return value as Message;
}

/** The id of a message that may be malformed. */
export const idOf = (value: Json | undefined): Id | null =>
  isObject(value) && isId(value.id) ? value.id : null;

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[^"\\]*")\s*`;
const PLAIN_MEMBER = String.raw`"\w+"\s*:\s*"[^"\\]*"\s*`;
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:${PLAIN_MEMBER},\s*)*?${ID},`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:,\s*${PLAIN_MEMBER})*\}\s*$`);

function findId(pattern: RegExp, edge: Buffer): Id | null {
  const text = pattern.exec(edge.toString())?.[1];
  if (text === undefined) return null;
  return text.startsWith('"') ? text.slice(1, -1) : Number(text);
}

/** The id of a message that is too large to read, where it stands before or after the payload. */
export const leadingId = (start: Buffer): Id | null => findId(LEADING_ID, start);
export const trailingId = (end: Buffer): Id | null => findId(TRAILING_ID, end);

/** The error that answered a method. Servers of both eras call a missing resource an invalid parameter. */
export const readError = (method: string, { code, message, data }: ErrorObject): RpcError =>
  new RpcError(
    method === 'resources/read' && code === INVALID_PARAMS ? RESOURCE_NOT_FOUND : code,
    message,
    data,
  );

export const writeRequest = (id: Id, method: string, params?: JsonObject): string =>
  stringifyJson({ jsonrpc: '2.0', id, method, params });

export const writeNotification = (method: string, params?: JsonObject): string =>
  stringifyJson({ jsonrpc: '2.0', method, params });

export const writeResult = (id: Id, result: JsonObject): string =>
  stringifyJson({ jsonrpc: '2.0', id, result });

/** A result that has `members`, which are serialised already, before those of `rest`. */
export function writeSplicedResult(id: Id, members: Buffer, rest: JsonObject): [string, Buffer, string] {
  const tail = stringifyJson(rest).slice(1);
  return [
    `{"jsonrpc":"2.0","id":${stringifyJson(id)},"result":{`,
    members,
    tail === '}' ? '}}' : `,${tail}}`,
  ];
}

export const writeError = (id: Id | null, { code, message, data }: ErrorObject): string =>
  stringifyJson({ jsonrpc: '2.0', id, error: { code, message, data } });
