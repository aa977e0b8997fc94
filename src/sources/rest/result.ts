import { isUtf8 } from 'node:buffer';
import type * as Http from 'node:http';
import { asUtf8, headerOf, type HttpReply } from '../../io/http.ts';
import { tryParseJson } from '../../io/json.ts';
import { lazy } from '../../io/lazy.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import type { Content, ToolResult } from '../../model/tool.ts';
import { BYTES, essenceOf, isBytesType, isTextType } from '../../openapi/media.ts';
import { keepSpelling } from '../../protocol/long-result.ts';

const http = lazy<typeof Http>('node:http');

/** What a model needs in order to go on. */
const FOLLOW_UP = ['Link', 'Location', 'Retry-After'].map((name) => [name, name.toLowerCase()] as const);

export interface Reading {
  readonly source: string;
  readonly maxBytes: number;
  readonly mask: (text: string) => string;
}

const textBlock = (text: string): Content => ({ type: 'text', text });
const statusLine = (status: number): string =>
  `HTTP ${status} ${http().STATUS_CODES[status] ?? ''}`.trimEnd();

/** A control character that text does not have. Escape starts the colours of a log. */
const isControl = (byte: number): boolean => byte < 0x09 || (byte > 0x0d && byte < 0x20 && byte !== 0x1b);

/** The body as text, unless it is bytes. */
function decode(
  { body, status, isCut }: Pick<HttpReply, 'body' | 'status' | 'isCut'>,
  contentType: string,
): string | undefined {
  if (!isTextType(contentType)) {
    // An error is worth reading whatever it is called, and so is a type that we do not know.
    const mayBeText = status >= 400 || !isBytesType(contentType);
    const whole = isCut ? body.subarray(0, body.findLastIndex((byte) => byte < 0x80) + 1) : body;
    if (!mayBeText || !isUtf8(whole) || body.some(isControl)) return undefined;
  }
  const charset = /;\s*charset="?([\w:-]+)/i.exec(contentType)?.[1] ?? 'utf-8';
  try {
    return new TextDecoder(charset).decode(body, { stream: isCut });
  } catch {
    // Under a charset that nobody knows, such as `binary`, it is bytes unless it reads as UTF-8.
    return isUtf8(body) ? body.toString() : undefined;
  }
}

const USUAL_TYPE = /^application\/json(?:; ?charset=utf-8)?$/i;

function textOf(reply: HttpReply, contentType: string): string | undefined {
  const text = !reply.isCut && USUAL_TYPE.test(contentType) ? reply.text() : undefined;
  return text === undefined || text.startsWith('\ufeff') ? decode(reply, contentType) : text;
}

function bytesBlock(body: Buffer, contentType: string, { source, mask }: Reading): Content {
  const mimeType = essenceOf(contentType) || BYTES;
  const data = Buffer.from(mask(body.toString('latin1')), 'latin1').toString('base64');
  const [type] = mimeType.split('/');
  if (type === 'image' || type === 'audio') return { type, data, mimeType };
  return {
    type: 'resource',
    resource: { uri: `pegboard://reply/${encodeURIComponent(source)}`, mimeType, blob: data },
  };
}

/** Drops as much as was read past the limit. Masking comes first, or half a secret could be left. */
function cut(
  text: string,
  { body, status }: HttpReply,
  contentType: string,
  { mask, maxBytes }: Reading,
): string {
  const kept = decode({ body: body.subarray(0, maxBytes), status, isCut: true }, contentType) ?? '';
  const masked = mask(text);
  return masked.slice(0, Math.max(0, masked.length - (text.length - kept.length))).toWellFormed();
}

export function resultOf(reply: HttpReply, reading: Reading): ToolResult {
  const { status, headers, size } = reply;
  const { mask, maxBytes } = reading;
  const declared = headerOf(headers, 'content-type');
  const contentType = declared === undefined ? '' : mask(declared);
  const meta: JsonObject = { upstreamHttpStatus: status };
  if (declared !== undefined) meta.upstreamContentType = contentType;

  const isCut = reply.isCut || size > maxBytes;
  const text = size === 0 ? '' : textOf(reply, contentType);
  let isError = status >= 400;
  const content: Content[] = [];
  if (text === '') content.push(textBlock(statusLine(status)));
  else if (text !== undefined) {
    const shown = isCut
      ? `${cut(text, reply, contentType, reading)}\n\n[Truncated: the reply is longer than ${maxBytes} bytes. Ask for less.]`
      : mask(text);
    content.push(textBlock(status < 300 ? shown : `${statusLine(status)}\n${shown}`));
  } else if (isCut) {
    isError = true;
    content.push(
      textBlock(
        `${statusLine(status)}: the reply is binary and longer than the limit of ${maxBytes} bytes (maxResponseBytes).`,
      ),
    );
  } else {
    if (status >= 300) content.push(textBlock(statusLine(status)));
    content.push(bytesBlock(reply.body, contentType, reading));
  }
  if (isCut) meta.truncated = true;

  let followUp = '';
  for (const [name, key] of FOLLOW_UP) {
    const value = headerOf(headers, key);
    if (value !== undefined) followUp += `${followUp && '\n'}${name}: ${asUtf8(value)}`;
  }
  if (followUp) content.push(textBlock(mask(followUp)));
  return isError ? { content, isError, _meta: meta } : { content, _meta: meta };
}

/** Adds `structuredContent`. Clients throw at a result that lacks it or strays from the schema, unless it is an error. */
export function withStructure(
  result: ToolResult,
  { status, size }: HttpReply,
  isWrapped: boolean,
  check: (value: JsonObject) => string[],
): ToolResult {
  if (result.isError) return result;
  if (status >= 300) return { ...result, isError: true };
  const json = size === 0 && !isWrapped ? '{}' : (result.content![0]!.text ?? '');
  const value = tryParseJson(json);
  const structuredContent = isWrapped && value !== undefined ? { result: value } : value;
  const problems = isObject(structuredContent)
    ? check(structuredContent)
    : [value === undefined ? 'It is not whole JSON.' : 'It is not an object.'];
  if (problems.length === 0) {
    keepSpelling(structuredContent as JsonObject, isWrapped ? `{"result":${json}}` : json);
    return { ...result, structuredContent };
  }
  const notice = `The request itself succeeded (${statusLine(status)}), but its reply does not fit the output schema. ${problems.join(' ')}`;
  return { ...result, content: [...result.content!, textBlock(notice)], isError: true };
}
