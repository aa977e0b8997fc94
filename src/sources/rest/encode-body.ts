import { stringifyJson } from '../../io/json.ts';
import { asObject, asText, isList, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { BYTES, essenceOf, isConcreteType, isJsonType, JSON_TYPE, MULTIPART } from '../../openapi/media.ts';
import type { Body, Encoding, Upload } from '../../openapi/model.ts';
import { encodingOf } from '../../openapi/parameters.ts';
import { ownValue } from '../../openapi/refs.ts';
import { uploadAt } from '../../openapi/uploads.ts';
import { BadArgument } from './bad-argument.ts';
import { type AddPair, addPairs, escapeAll, inMedia, isDefined, textOf, verbatim } from './style.ts';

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

/** Whether a value stands for bytes. Where plain text is also taken, base64 cannot be told from it. */
const isEncoded = (upload: Upload | undefined, value: Json): boolean =>
  upload?.given === 'bytes' || (upload?.given === 'either' && DATA_URL.test(asText(value) ?? ''));

/** The members of an exploded object become names of their own. This throws if a caller may not set one. */
export type Guard = (name: string, argument: string) => void;

const guarded =
  ([own, , argument]: Field, guard: Guard, add: AddPair): AddPair =>
  (name, text) => {
    if (name !== own) guard(name, argument);
    add(name, text);
  };

const isStyled = ({ style, explode, allowReserved }: JsonObject): boolean =>
  style !== undefined || explode !== undefined || allowReserved !== undefined;

/** The first media type that an Encoding Object lists, unless it is a range. */
function declaredType(written: JsonObject): string | undefined {
  const first = asText(written.contentType)?.split(',')[0]!.trim();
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

function encodeForm(
  { encodings, uploads, mediaType }: Body,
  fields: readonly Field[],
  guard: Guard,
): Payload {
  const pairs: string[] = [];
  const add = (name: string, value: string): void => void pairs.push(`${escapeAll(name)}=${value}`);
  for (const field of fields) {
    const [name, value, argument] = field;
    if (!isDefined(value)) continue;
    const upload = uploadAt(uploads, name);
    if (upload) {
      for (const item of [value].flat().filter(isDefined))
        add(
          name,
          isEncoded(upload, item) ? percentEncode(decodeFile(item, argument).bytes) : escapeAll(textOf(item)),
        );
    } else
      addPairs(
        name,
        value,
        formEncoding(asObject(ownValue(encodings, name)), value),
        guarded(field, guard, add),
      );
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

function encodeMultipart(
  { encodings, uploads, mediaType }: Body,
  fields: readonly Field[],
  guard: Guard,
): Payload {
  const boundary = `pegboard-${crypto.randomUUID()}`;
  const chunks: (string | Buffer)[] = [];
  function add(name: string, content: string | Buffer, type?: string, fileName?: string): void {
    const disposition = `form-data; name=${quoted(name)}${fileName ? `; filename=${quoted(fileName)}` : ''}`;
    const typeLine = type ? `Content-Type: ${type}\r\n` : '';
    chunks.push(`--${boundary}\r\nContent-Disposition: ${disposition}\r\n${typeLine}\r\n`, content, '\r\n');
  }

  for (const field of fields) {
    const [name, value, argument] = field;
    if (!isDefined(value)) continue;
    const written = asObject(ownValue(encodings, name));
    const declared = declaredType(written);
    const items = isList(value) ? value.filter(isDefined) : [value];
    const upload = uploadAt(uploads, name);
    if (upload) {
      for (const item of items) {
        const file = isEncoded(upload, item) ? decodeFile(item, argument) : undefined;
        const type = file?.mediaType ?? declared ?? upload.mediaType ?? BYTES;
        if (!file && upload.given === 'either') add(name, textOf(item));
        else add(name, file?.bytes ?? textOf(item), type, file?.fileName || name + extensionOf(type));
      }
    } else if (isStyled(written))
      addPairs(name, value, encodingOf(written, 'form'), guarded(field, guard, add), verbatim);
    else if (declared !== undefined && isJsonType(declared)) add(name, inMedia(value, declared), declared);
    else for (const item of items) add(name, textOf(item), typeof item === 'object' ? JSON_TYPE : declared);
  }
  chunks.push(`--${boundary}--\r\n`);
  const data = Buffer.concat(chunks.map((chunk) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk)));
  return { contentType: `${mediaType}; boundary=${boundary}`, data };
}

/** A body that is made of fields. */
export function encodeFields(body: Body, fields: readonly Field[], guard: Guard): Payload {
  if (body.kind === 'form') return encodeForm(body, fields, guard);
  if (body.kind === 'multipart') return encodeMultipart(body, fields, guard);
  const members = fields.map(([name, value]) => `${JSON.stringify(name)}:${stringifyJson(value)}`);
  return { contentType: body.mediaType, data: `{${members.join()}}` };
}

/** A body that is one argument. */
export function encodeWhole(body: Body, value: Json, argument: string, guard: Guard): Payload | undefined {
  const { kind, mediaType: contentType } = body;
  if (kind === 'json') return { contentType, data: stringifyJson(value) };
  if (value === null) return undefined;
  if (kind !== 'multipart' && contentType === MULTIPART) {
    // The document names no part, and no server can read multipart without one.
    const others: Upload = {
      given: kind === 'bytes' ? 'bytes' : 'text',
      mediaType: undefined,
      schema: undefined,
    };
    return encodeMultipart(
      { ...body, uploads: { named: new Map(), others } },
      [['file', value, argument]],
      guard,
    );
  }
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
  return encodeFields(body, fields, guard);
}
