import { stringifyJson } from '../../io/json.ts';
import { asObject, asText, isList, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { BYTES, essenceOf, isConcreteType, isJsonType, JSON_TYPE } from '../../openapi/media.ts';
import type { Body, Encoding } from '../../openapi/model.ts';
import { encodingOf } from '../../openapi/parameters.ts';
import { ownValue } from '../../openapi/refs.ts';
import { BadArgument } from './bad-argument.ts';
import { addPairs, escapeAll, inMedia, isDefined, textOf, verbatim } from './style.ts';

export interface Payload {
  readonly contentType: string;
  readonly data: string | Buffer;
}

/** A body field under its name on the wire. `argument` is what the caller knows it by. */
export type Field = readonly [name: string, value: Json, argument: string];

const DATA_URL = /^data:([^,]{0,1024}),/i;

const percentDecode = (text: string): Buffer =>
  Buffer.from(
    Buffer.from(text)
      .toString('latin1')
      .replaceAll(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16))),
    'latin1',
  );

/** The bytes of base64 or of a `data:` URL. Nothing that an argument names is ever read. */
function decodeFile(value: Json, argument: string): { bytes: Buffer; mediaType?: string; fileName?: string } {
  const [header = '', about] = DATA_URL.exec(asText(value) ?? '') ?? [];
  const [type = '', ...parameters] = about?.split(';') ?? [];
  const named = parameters.find((one) => /^(?:file)?name=/i.test(one))?.replace(/^\w+=/, '');
  const file = {
    mediaType: isConcreteType(type) ? type : undefined,
    fileName: named && percentDecode(named).toString(),
  };
  const content = asText(value)?.slice(header.length);
  if (about !== undefined && !/;base64$/i.test(about)) return { ...file, bytes: percentDecode(content!) };
  const digits = content?.replaceAll(/[\r\n]/g, '').replace(/={1,2}$/, '');
  if (digits === undefined || /[^\w+/-]/.test(digits) || digits.length % 4 === 1)
    throw new BadArgument(argument, 'must be the content itself, as base64 or as a data: URL');
  return { ...file, bytes: Buffer.from(digits, 'base64') };
}

const isStyled = ({ style, explode, allowReserved }: JsonObject): boolean =>
  style !== undefined || explode !== undefined || allowReserved !== undefined;

/** The first media type that an Encoding Object lists, unless it is a range. */
function declaredType(written: JsonObject): string | undefined {
  const first = asText(written['contentType'])?.split(',')[0]!.trim();
  return first !== undefined && isConcreteType(first) ? first : undefined;
}

function formEncoding(written: JsonObject, value: Json): Encoding {
  const encoding = encodingOf(written, 'form');
  if (isStyled(written)) return encoding;
  // With no style, OpenAPI goes by the media type, which for an object is JSON.
  const mediaType = declaredType(written) ?? (isObject(value) ? JSON_TYPE : undefined);
  return mediaType !== undefined && isJsonType(mediaType) ? { ...encoding, mediaType } : encoding;
}

const percentEncode = (bytes: Buffer): string => bytes.toString('hex').toUpperCase().replaceAll(/../g, '%$&');

function encodeForm({ encodings, files, mediaType }: Body, fields: readonly Field[]): Payload {
  const pairs: string[] = [];
  const add = (name: string, value: string): void => void pairs.push(`${escapeAll(name)}=${value}`);
  for (const [name, value, argument] of fields) {
    if (!isDefined(value)) continue;
    if (files?.has(name))
      for (const file of [value].flat()) add(name, percentEncode(decodeFile(file, argument).bytes));
    else addPairs(name, value, formEncoding(asObject(ownValue(encodings, name)), value), add);
  }
  return { contentType: mediaType, data: pairs.join('&') };
}

/** As browsers quote a name in Content-Disposition. */
const quoted = (name: string): string => `"${name.replaceAll(/["\\\r\n]/g, escapeAll)}"`;

/** Many servers go by a file's extension. */
function extensionOf(mediaType: string): string {
  const subtype = essenceOf(mediaType).replace(/^.*\/(?:x-)?|\+.*/g, '');
  return subtype === 'plain' ? '.txt' : /^[a-z\d]{2,4}$/.test(subtype) ? `.${subtype}` : '';
}

function encodeMultipart({ encodings, files, mediaType }: Body, fields: readonly Field[]): Payload {
  const boundary = `pegboard-${crypto.randomUUID()}`;
  const chunks: (string | Buffer)[] = [];
  function add(name: string, content: string | Buffer, type?: string, fileName?: string): void {
    const disposition = `form-data; name=${quoted(name)}${fileName ? `; filename=${quoted(fileName)}` : ''}`;
    const typeLine = type ? `Content-Type: ${type}\r\n` : '';
    chunks.push(`--${boundary}\r\nContent-Disposition: ${disposition}\r\n${typeLine}\r\n`, content, '\r\n');
  }

  for (const [name, value, argument] of fields) {
    if (!isDefined(value)) continue;
    const written = asObject(ownValue(encodings, name));
    const declared = declaredType(written);
    const items = isList(value) ? value.filter(isDefined) : [value];
    if (files?.has(name)) {
      for (const item of items) {
        const file = decodeFile(item, argument);
        const type = file.mediaType ?? declared ?? BYTES;
        add(name, file.bytes, type, file.fileName || name + extensionOf(type));
      }
    } else if (isStyled(written)) addPairs(name, value, encodingOf(written, 'form'), add, verbatim);
    else if (declared !== undefined && isJsonType(declared)) add(name, inMedia(value, declared), declared);
    else for (const item of items) add(name, textOf(item), typeof item === 'object' ? JSON_TYPE : declared);
  }
  chunks.push(`--${boundary}--\r\n`);
  const data = Buffer.concat(chunks.map((chunk) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk)));
  return { contentType: `${mediaType}; boundary=${boundary}`, data };
}

/** A body that is made of fields. */
export function encodeFields(body: Body, fields: readonly Field[]): Payload {
  if (body.kind === 'form') return encodeForm(body, fields);
  if (body.kind === 'multipart') return encodeMultipart(body, fields);
  const members = fields.map(([name, value]) => `${JSON.stringify(name)}:${stringifyJson(value)}`);
  return { contentType: body.mediaType, data: `{${members.join()}}` };
}

/** A body that is one argument. */
export function encodeWhole(body: Body, value: Json, argument: string): Payload | undefined {
  const { kind, mediaType: contentType } = body;
  if (kind === 'json') return { contentType, data: stringifyJson(value) };
  if (value === null) return undefined;
  if (kind === 'text') return { contentType, data: textOf(value) };
  if (kind === 'bytes') {
    const { bytes, mediaType = BYTES } = decodeFile(value, argument);
    return { contentType: body.isRange ? mediaType : contentType, data: bytes };
  }
  if (!isObject(value)) throw new BadArgument(argument, 'must be an object, as it is sent as a form');
  const fields = Object.entries(value).map(([name, member]): Field => [
    name,
    member ?? null,
    `${argument}.${name}`,
  ]);
  return encodeFields(body, fields);
}
