// One MCP client over Streamable HTTP, with its own connection and session and one request at a time.
import { StringDecoder } from 'node:string_decoder';
import { gunzipSync } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import { HOST } from '../processes.mjs';
import { openConnection } from './connection.mjs';
import { INITIALIZE, INITIALIZED, MODERN_META, PROTOCOL, requestOf, resultOf } from './messages.mjs';

/** Gives the function that takes the bytes of an event stream. */
function eventReader(onMessage) {
  const decoder = new StringDecoder();
  const parser = createParser({ onEvent: ({ data }) => data && onMessage(JSON.parse(data)) });
  return (bytes) => parser.feed(decoder.write(bytes));
}

function answerIn(head, body) {
  if (!/^content-type: *text\/event-stream/im.test(head)) return JSON.parse(body.toString());
  let last;
  eventReader((message) => (last = message))(body);
  return last;
}

/**
 * `answersOnStream`: the server replies 202 to a call, and sends the result on the session's GET stream.
 * `encodings` is the Accept-Encoding, by default that of `fetch` and so of the official clients.
 */
export async function openHttpClient({ port, era, key, answersOnStream, encodings = 'gzip, deflate' }) {
  const connection = await openConnection(port);
  let headers = `host: ${HOST}:${port}\r\naccept: application/json, text/event-stream\r\n`;
  headers += `mcp-protocol-version: ${PROTOCOL[era]}\r\n${key ? `authorization: Bearer ${key}\r\n` : ''}`;
  headers += `accept-encoding: ${encodings}\r\n`;
  let stream;
  let waiting;

  async function post(text, mirrored = '', over = connection) {
    const pieces = [];
    const entity = `content-type: application/json\r\ncontent-length: ${text.length}\r\n\r\n${text}`;
    const head = await over.send(`POST /mcp HTTP/1.1\r\n${headers}${mirrored}${entity}`, (piece) =>
      pieces.push(piece),
    );
    const body = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    if (head[9] !== '2') throw new Error(`${head.slice(0, 12)}: ${body.toString().slice(0, 300)}`);
    return { head, body: /^content-encoding: *gzip/im.test(head) ? gunzipSync(body) : body };
  }

  async function request(method, params) {
    const isModern = era === 'modern';
    const message = requestOf(method, isModern ? { ...params, _meta: MODERN_META } : params);
    const name = params.name ? `mcp-name: ${params.name}\r\n` : '';
    const streamed = stream && new Promise((resolve) => (waiting = resolve));
    const { head, body } = await post(
      JSON.stringify(message),
      isModern ? `mcp-method: ${method}\r\n${name}` : '',
    );
    return resultOf(body.length > 0 ? answerIn(head, body) : await streamed, message);
  }

  /** The stream's head comes only with its first event. A POST first shows that the server is reading its socket. */
  async function listen() {
    stream = await openConnection(port);
    await post(INITIALIZED, '', stream);
    const read = eventReader((message) => 'id' in message && waiting?.(message));
    const onEnd = () => waiting?.();
    void stream.send(`GET /mcp HTTP/1.1\r\n${headers}\r\n`, read).then(onEnd, onEnd);
  }

  if (era === 'legacy') {
    const { head } = await post(JSON.stringify(requestOf('initialize', INITIALIZE)));
    headers += /^mcp-session-id:.*/im.exec(head)?.[0].concat('\r\n') ?? '';
    await (answersOnStream ? listen() : post(INITIALIZED));
  }

  return {
    request,
    close() {
      connection.close();
      stream?.close();
    },
  };
}
