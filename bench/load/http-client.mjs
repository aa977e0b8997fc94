// One MCP client over Streamable HTTP, with its own connection and session and one request at a time.
import { StringDecoder } from 'node:string_decoder';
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
 * Parsing every long list would leave a quick server idle and cold, waiting for this client. So an answer that repeats
 * the last one in every byte but its id is not parsed again.
 */
function createListReader() {
  let last;
  return (head, body, id) => {
    const mark = `"id":${id}`;
    const at = last?.before.length ?? 0;
    const isRepeat =
      last?.before.equals(body.subarray(0, at)) &&
      body.toString('latin1', at, at + mark.length) === mark &&
      last.after.equals(body.subarray(at + mark.length));
    if (isRepeat) return { ...last.answer, id };
    const [answer, found] = [answerIn(head, body), body.indexOf(mark)];
    last = { answer, before: body.subarray(0, found), after: body.subarray(found + mark.length) };
    return answer;
  };
}

/** `answersOnStream`: the server replies 202 to a call, and sends the result on the session's GET stream. */
export async function openHttpClient({ port, era, key, answersOnStream }) {
  const connection = await openConnection(port);
  let headers = `host: ${HOST}:${port}\r\naccept: application/json, text/event-stream\r\n`;
  headers += `mcp-protocol-version: ${PROTOCOL[era]}\r\n${key ? `authorization: Bearer ${key}\r\n` : ''}`;
  const readList = createListReader();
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
    return { head, body };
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
    const read = method === 'tools/list' ? readList : answerIn;
    return resultOf(body.length > 0 ? read(head, body, message.id) : await streamed, message);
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
  } else {
    // Until a server has answered on a connection, it may not have accepted it.
    await request('server/discover', {});
  }

  return {
    request,
    close() {
      connection.close();
      stream?.close();
    },
  };
}
