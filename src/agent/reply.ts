import { stringifyJson, tryParseJson } from '../io/json.ts';
import { asList, asObject, asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import type { AgentEvent } from './types.ts';

const MAX_CALLS = 128;

export interface RequestedCall {
  id: string;
  name: string;
  arguments: string;
}

/** One turn of the model. */
export interface Reply {
  text: string;
  readonly calls: RequestedCall[];
  usage: JsonObject;
  finishReason?: string;
}

export function parseObject(text: string): JsonObject | undefined {
  const value = tryParseJson(text);
  return isObject(value) ? value : undefined;
}

/** What a server says of a failure. Servers differ in where they put it. */
export function complaintIn(text: string): string {
  const { error, message } = parseObject(text) ?? {};
  return asText(asObject(error).message) ?? asText(error) ?? asText(message) ?? text;
}

/** Builds a reply from a whole completion or from its chunks, which differ only in `message` and `delta`. */
/** Some servers repeat the name in every chunk of one call. */
const startsAnother = (call: Reply['calls'][number], name: string, args: Json | undefined): boolean =>
  (name !== call.name || isObject(args) || /^\s*\{/.test(asText(args) ?? '')) &&
  call.arguments.trimEnd().endsWith('}') &&
  parseObject(call.arguments) !== undefined;

function createAssembler(): { reply: Reply; add: (data: string) => string } {
  const reply: Reply = { text: '', calls: [], usage: {} };
  const open = new Map<Json | undefined, RequestedCall>();

  function addCall(part: JsonObject, isWhole: boolean): void {
    const id = asText(part.id) ?? '';
    const { name: written, arguments: args } = asObject(part.function);
    const name = asText(written) ?? '';
    let call = isWhole ? undefined : open.get(part.index);
    // Some servers give every call the same index, or none, so a new id, or a name after whole arguments, starts a new call.
    if (!call || (id && call.id ? id !== call.id : name && startsAnother(call, name, args))) {
      if (reply.calls.length === MAX_CALLS)
        throw new Error(`it asks for more than ${MAX_CALLS} calls at once`);
      reply.calls.push((call = { id, name: '', arguments: '' }));
      open.set(part.index, call);
    }
    call.id ||= id;
    // A name comes in pieces, or whole in every chunk.
    if (name !== call.name) call.name += name;
    call.arguments += asText(args ?? '') ?? stringifyJson(args);
  }

  function add(data: string): string {
    const completion = parseObject(data);
    if (!completion) throw new Error(`this is not a chat completion: ${data}`);
    if (completion.error) throw new Error(complaintIn(data));
    const choice = asObject(asList(completion.choices)[0]);
    const message = asObject(choice.delta ?? choice.message);
    for (const part of asList(message.tool_calls)) addCall(asObject(part), !choice.delta);
    if (isObject(completion.usage)) reply.usage = completion.usage;
    reply.finishReason =
      asText(choice.finish_reason) || (choice.message && !choice.delta ? 'stop' : reply.finishReason);
    const parts = asList(message.content).map((part) => asText(asObject(part).text) ?? '');
    const text = asText(message.content) || parts.join('') || asText(message.refusal) || '';
    reply.text += text;
    return text;
  }
  return { reply, add };
}

/** The JSON texts in a body: the whole of it, or the data of each server-sent event. */
async function* payloadsOf(body: AsyncIterable<Uint8Array>, isStream: boolean): AsyncGenerator<string> {
  const { createParser } = await import('eventsource-parser');
  const payloads: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data && payloads.push(data) });
  const decoder = new TextDecoder();
  let whole = '';
  for await (const bytes of body) {
    const text = decoder.decode(bytes, { stream: true });
    if (isStream) parser.feed(text);
    else whole += text;
    yield* payloads.splice(0);
  }
  parser.feed('\n\n');
  yield* isStream ? payloads : [whole];
}

/** Reads a reply as the server sends it, whole or streamed, and yields its text as it comes. */
export async function* readReply(
  body: AsyncIterable<Uint8Array>,
  isStream: boolean,
): AsyncGenerator<AgentEvent, Reply> {
  const { reply, add } = createAssembler();
  for await (const data of payloadsOf(body, isStream)) {
    if (data === '[DONE]') return reply;
    const text = add(data);
    if (text) yield { type: 'text', text };
  }
  if (reply.finishReason) return reply;
  throw new Error(isStream ? 'the stream ended before the reply did' : 'the answer is not a chat completion');
}
