import { ACCEPT_ENCODING, type HttpRequest, USER_AGENT } from '../../io/http.ts';
import type { OutgoingHeaders } from '../../model/credentials.ts';
import { HTTP_TOKEN } from '../../model/http.ts';
import { isList, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { quote } from '../../model/quote.ts';
import { isJsonType } from '../../openapi/media.ts';
import type { Body, Operation, Parameter, Slot } from '../../openapi/model.ts';
import { PLACEHOLDER } from '../../openapi/parameters.ts';
import { ownValue } from '../../openapi/refs.ts';
import { acceptOf } from '../../openapi/responses.ts';
import type { Api } from './api.ts';
import { BadArgument } from './bad-argument.ts';
import { encodeFields, encodeWhole, type Field, type Guard, type Payload } from './encode-body.ts';
import type { Key } from './keys.ts';
import { type Binding, bindSlots, fixedNameOf, fixedWithin, slotsOf } from './slots.ts';
import {
  addPairs,
  escapeAll,
  escapeInJson,
  escapeLiteral,
  inPath,
  isDefined,
  simple,
  verbatim,
} from './style.ts';

/** A request as the arguments make it, before any credential. */
export interface UnsignedRequest extends HttpRequest {
  readonly headers: Record<string, string>;
}

/** Many servers decode a path and then normalise it, and some take a backslash for a slash or drop a `;` and what follows. */
const DOT_SEGMENT = /(?:^|\/|%2F|%5C)\.\.?(?:$|\/|%2F|%5C|%3B)/;
const NOT_IN_HEADER = /[^\t -~\u00a0-\u00ff]/;

const valueOf = ({ argument, fixed }: Binding, args: JsonObject): Json | undefined =>
  argument === undefined ? fixed : ownValue(args, argument);

const refuse = ({ argument, slot }: Binding, problem: string): BadArgument =>
  new BadArgument(argument ?? slot.name, problem);

/** Compiles text with placeholders into a function of the arguments. */
function compileTemplate(
  template: string,
  bindings: readonly Binding<Parameter>[],
): (args: JsonObject) => string {
  const parts = template
    .split(PLACEHOLDER)
    .map((part, index) =>
      index % 2 === 0
        ? escapeLiteral(part)
        : bindings.find(({ slot }) => slot.in === 'path' && slot.name === part)!,
    );
  return (args) => {
    let text = '';
    for (const part of parts) {
      if (typeof part === 'string') {
        text += part;
        continue;
      }
      const value = valueOf(part, args);
      const isEmpty = !isDefined(value) || value === '' || (isList(value) && value.length === 0);
      const written = isEmpty ? '' : inPath(part.slot.name, value, part.slot);
      if (written === '') throw refuse(part, 'must not be empty, as it is part of the path');
      if (DOT_SEGMENT.test(written))
        throw refuse(part, 'must not hold a "." or ".." segment, as it is part of the path');
      text += written;
    }
    return text;
  };
}

/** Many servers read `a[]` as `a`, and take a name from the query and the body alike. */
const guardOf =
  (pinned: ReadonlySet<string>): Guard =>
  (name, argument) => {
    if (pinned.size > 0 && (pinned.has(name) || pinned.has(name.split('[', 1)[0]!)))
      throw new BadArgument(
        argument,
        name === argument ? 'is not a known argument' : `must not set ${quote(name)}`,
      );
  };

/** The names that `fixed` sets in an operation, wherever they go. */
const fixedNamesOf = (api: Api, operation: Operation): string[] =>
  [...slotsOf(operation), ...fixedWithin(api, operation)]
    .filter((slot) => slot.in !== 'body' && fixedNameOf(api.upstream, slot) !== undefined)
    .map(({ name }) => name);

function compileBody(api: Api, operation: Operation, body: Body, names: ReadonlyMap<Slot, string>) {
  const bindings = bindSlots(api, body.slots, names);
  const whole = body.slots[0]?.in === 'body' ? bindings[0] : undefined;
  const argumentNames = new Set(names.values());
  const takenNames = new Set([...body.slots, ...names.keys()].map(({ name }) => name));
  const isAlwaysSent = body.required && operation.method !== 'GET' && operation.method !== 'HEAD';
  const guard = guardOf(new Set(fixedNamesOf(api, operation)));
  const within = Object.fromEntries(
    bindSlots(api, fixedWithin(api, operation), names).map(({ slot, fixed }) => [slot.name, fixed]),
  );

  return (args: JsonObject): Payload | undefined => {
    if (whole) {
      const { argument } = whole;
      let value = valueOf(whole, args);
      if (argument !== undefined && isObject(value)) {
        for (const name in value) guard(name, argument);
        value = { ...value, ...within };
      }
      return value === undefined ? undefined : encodeWhole(body, value, argument ?? 'body', guard);
    }
    const fields: Field[] = [];
    let given: string | undefined;
    let missing: Binding | undefined;
    for (const binding of bindings) {
      const value = valueOf(binding, args);
      if (value !== undefined) {
        fields.push([binding.slot.name, value, binding.argument ?? binding.slot.name]);
        given ??= binding.argument;
      } else if (binding.slot.isNeeded) missing ??= binding;
    }
    for (const name of body.extra === undefined ? [] : Object.keys(args)) {
      if (argumentNames.has(name) || args[name] === undefined) continue;
      // Or it would replace a field that is fixed, or slip past the check of one that was renamed.
      if (takenNames.has(name)) throw new BadArgument(name, 'is not a known argument');
      guard(name, name);
      fields.push([name, args[name], name]);
      given ??= name;
    }
    if (missing && given !== undefined) throw refuse(missing, `is required once ${quote(given)} is given`);
    return fields.length > 0 || isAlwaysSent ? encodeFields(body, fields, guard) : undefined;
  };
}

function addCookie(headers: Record<string, string>, cookie: string): void {
  headers.cookie = headers.cookie ? `${headers.cookie}; ${cookie}` : cookie;
}

/** Works out once what all requests of a tool share. The function that it gives throws a BadArgument. */
export function compileRequest(
  api: Api,
  operation: Operation,
  base: URL,
  keys: readonly Key[],
  names: ReadonlyMap<Slot, string>,
): (args: JsonObject) => UnsignedRequest {
  const { method, template, body } = operation;
  const { origin } = base;
  const parameters = bindSlots(api, operation.parameters, names);
  const ownPath = template.path.replace(/^(?!\/|$)/, '/');
  const path = compileTemplate(base.pathname.replace(/\/+$/, '') + ownPath || '/', parameters);
  const fixedPairs = [base.search.slice(1), ...template.query].filter(Boolean).join('&');
  const fixedQuery = compileTemplate(fixedPairs, parameters);
  const others = parameters.filter(({ slot }) => slot.in !== 'path');
  const payloadOf = body && compileBody(api, operation, body, names);
  const usual = {
    'user-agent': USER_AGENT,
    accept: acceptOf(api.document, operation),
    'accept-encoding': ACCEPT_ENCODING,
  };
  // The keys of an object argument become names, and must not repeat one that the caller may not set.
  const guard = guardOf(
    new Set([
      ...fixedNamesOf(api, operation),
      ...new URLSearchParams(fixedPairs).keys(),
      ...[...keys, ...slotsOf(operation).filter((slot) => slot.in !== 'field' && !names.has(slot))].map(
        ({ name }) => name,
      ),
    ]),
  );

  return (args) => {
    const headers: Record<string, string> = { ...usual };
    let query = fixedQuery(args);
    for (const binding of others) {
      const { slot } = binding;
      const value = valueOf(binding, args);
      if (!isDefined(value)) continue;
      if (slot.in === 'header') {
        const text = simple(value, slot, isJsonType(slot.mediaType ?? '') ? escapeInJson : verbatim);
        if (NOT_IN_HEADER.test(text))
          throw refuse(binding, 'is sent as a header, so it must be one line of Latin-1 text');
        const name = slot.name.toLowerCase();
        if (name !== 'cookie') headers[name] = text;
        else {
          if (binding.argument !== undefined)
            for (const pair of text.split(';')) guard(pair.split('=', 1)[0]!.trim(), binding.argument);
          addCookie(headers, text);
        }
      } else if (slot.style === 'querystring') query += (query && '&') + simple(value, slot, escapeAll);
      else {
        addPairs(slot.name, value, slot, (name, text) => {
          if (name !== slot.name && binding.argument !== undefined) guard(name, binding.argument);
          if (slot.in === 'query') query += `${query && '&'}${escapeAll(name)}=${text}`;
          else if (NOT_IN_HEADER.test(text) || text.includes(';'))
            throw refuse(binding, 'is sent as a cookie, so it must be one line with no ";"');
          else addCookie(headers, `${HTTP_TOKEN.test(name) ? name : escapeAll(name)}=${text}`);
        });
      }
    }
    const payload = payloadOf?.(args);
    if (payload) headers['content-type'] = payload.contentType;
    return {
      origin,
      path: query ? `${path(args)}?${query}` : path(args),
      method,
      headers,
      body: payload?.data,
    };
  };
}

/** Adds the configured headers and the keys. They win over whatever the arguments have set. */
export function sign(draft: UnsignedRequest, configured: OutgoingHeaders, keys: readonly Key[]): HttpRequest {
  const headers = { ...draft.headers };
  let { path } = draft;
  for (const name in configured) {
    if (name === 'cookie') addCookie(headers, configured[name]!);
    // A multipart body cannot be read without its boundary.
    else if (name !== 'content-type' || !headers[name]?.includes('boundary='))
      headers[name] = configured[name]!;
  }
  for (const { in: location, name, value } of keys) {
    if (location === 'header') headers[name] = value;
    else if (location === 'cookie') addCookie(headers, `${name}=${value}`);
    else path += `${path.includes('?') ? '&' : '?'}${escapeAll(name)}=${escapeAll(value)}`;
  }
  return { origin: draft.origin, path, method: draft.method, headers, body: draft.body };
}
