import type { Json, JsonObject } from '../model/json.ts';
import type { Input } from '../model/source.ts';

/** How a value is written into a URL, a header or a form. */
export type Encoding = {
  /** A style of OpenAPI, or `tabDelimited` from Swagger, or `querystring` for a value that is the whole query. */
  readonly style: string;
  readonly explode: boolean;
  readonly allowReserved?: boolean;
  /** With this, the value is first written in that media type. */
  readonly mediaType?: string;
  /** In Swagger, a list within a list has a style of its own. */
  readonly inner?: Encoding;
};

/** An input with its schema, as the document has it. */
export interface Slot extends Input {
  readonly schema: Json | undefined;
  /** A field that its body requires, though the body itself may be optional. */
  readonly isNeeded?: boolean;
}

export interface Parameter extends Slot, Encoding {
  readonly in: 'path' | 'query' | 'header' | 'cookie';
}

/** A field that is sent as a file. */
export interface Upload {
  /** The caller gives base64 or a `data:` URL (`bytes`), the very text to send, or `either` a `data:` URL or plain text that is no file. */
  readonly given: 'bytes' | 'text' | 'either';
  readonly mediaType: string | undefined;
  /** The one to publish. */
  readonly schema: Json | undefined;
}

export interface Uploads {
  /** Has every declared field, whether it is a file or not. */
  readonly named: ReadonlyMap<string, Upload | undefined>;
  readonly others: Upload | undefined;
}

export interface Body {
  readonly kind: 'json' | 'form' | 'multipart' | 'text' | 'bytes';
  readonly mediaType: string;
  /** The document names a range such as `image/*`, so a file may bring its own type. */
  readonly isRange: boolean;
  readonly required: boolean;
  /** Its fields, or the one input `body`. */
  readonly slots: readonly Slot[];
  /** The schema of fields that it does not name, where it admits them. */
  readonly extra?: Json;
  readonly uploads?: Uploads;
  /** OpenAPI's Encoding Objects, by field. */
  readonly encodings: JsonObject;
}

/** One operation, the same for Swagger 2.0 and every OpenAPI 3. */
export interface Operation {
  readonly id: string | undefined;
  /** In capitals. */
  readonly method: string;
  /** The document's key. */
  readonly path: string;
  /** The key's path and its fixed query, with a `{name}` for each path parameter. */
  readonly template: { readonly path: string; readonly query: readonly string[] };
  /** The keys that lead to it in the document. */
  readonly keys: readonly string[];
  readonly tags: readonly string[];
  /** In declared order. */
  readonly parameters: readonly Parameter[];
  readonly body: Body | undefined;
  /** The Operation Object and its Path Item, as written. */
  readonly raw: JsonObject;
  readonly item: JsonObject;
}
