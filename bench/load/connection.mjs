// A keep-alive HTTP/1.1 client on a bare socket. Node's own costs more than the gateway that it would measure.
import { once } from 'node:events';
import { connect } from 'node:net';
import { HOST } from '../processes.mjs';

const EMPTY = Buffer.alloc(0);
const CRLF = '\r\n';

/** `send` passes on the body's pieces as they come, and resolves to the head when the response ends. */
export async function openConnection(port) {
  const socket = connect({ port, host: HOST, noDelay: true });
  let exchange;
  let unread = EMPTY;
  let head;
  let isChunked = false;
  /** What is left of the body, or of the current chunk. */
  let left = 0;

  function finish() {
    exchange.resolve(head);
    exchange = head = undefined;
  }

  /** Consumes the text up to a mark, if the mark has come. */
  function readTo(mark) {
    const end = unread.indexOf(mark);
    if (end === -1) return undefined;
    const text = unread.toString('latin1', 0, end);
    unread = unread.subarray(end + mark.length);
    return text;
  }

  function readHead() {
    head = readTo(CRLF + CRLF);
    if (head === undefined) return false;
    isChunked = /^transfer-encoding: *chunked/im.test(head);
    left = Number(/^content-length: *(\d+)/im.exec(head)?.[1] ?? 0);
    if (!isChunked && left === 0) finish();
    return true;
  }

  function readBody() {
    const piece = unread.subarray(0, left);
    unread = unread.subarray(piece.length);
    left -= piece.length;
    exchange.onBody(piece);
    if (!isChunked && left === 0) finish();
    return true;
  }

  /** An empty line follows each chunk. The one after the chunk of size 0 ends the response. */
  function readChunkLine() {
    const line = readTo(CRLF);
    if (line === undefined) return false;
    if (line === '' && exchange.isLastChunk) finish();
    else if (line !== '') exchange.isLastChunk = (left = Number.parseInt(line, 16)) === 0;
    return true;
  }

  function step() {
    if (!exchange || unread.length === 0) return false;
    if (head === undefined) return readHead();
    return left > 0 ? readBody() : readChunkLine();
  }

  socket.on('data', (data) => {
    unread = unread.length > 0 ? Buffer.concat([unread, data]) : data;
    while (step());
  });
  socket.on('error', (error) => exchange?.reject(error));
  socket.on('close', () => exchange?.reject(new Error('the connection closed')));
  await once(socket, 'connect');

  return {
    send: (request, onBody) =>
      new Promise((resolve, reject) => {
        if (socket.destroyed) throw new Error('the connection closed');
        exchange = { resolve, reject, onBody, isLastChunk: false };
        socket.write(request);
      }),
    close: () => socket.destroy(),
  };
}
