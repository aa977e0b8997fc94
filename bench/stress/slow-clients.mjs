import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { TOOL } from '../api.mjs';
import { rounded } from '../report.mjs';
import { callOf, headOf, openSession, openSocket, postOf } from './requests.mjs';
import {
  besideHealthyCalls,
  descriptorsOf,
  FAULTY_SOURCES,
  MiB,
  startGateway,
  times,
  until,
} from './rig.mjs';

/** The 60 s that a client has, and two of the gateway's heartbeats. */
const DROP_MS = 80_000;

const withGateway = (work) => async () => {
  const gateway = await startGateway({ sources: { faulty: FAULTY_SOURCES.stdio() } });
  const session = await openSession(gateway);
  return besideHealthyCalls(gateway, () => work(gateway, session));
};

async function trickle(gateway, session) {
  await times(200, async (id) => {
    const socket = await openSocket(gateway, '');
    const answer = socket.setNoDelay().toArray();
    for (const piece of postOf(callOf(TOOL, { id }), { ...session, connection: 'close' }).match(/.{1,4}/gs)) {
      socket.write(piece);
      await sleep(30);
    }
    assert.ok((await answer).join('').includes(`{\\"id\\":${id},`));
  });
  return '200 right answers';
}

async function stall(gateway, session) {
  const before = descriptorsOf(gateway);
  const starts = ['', 'POST /mcp HTTP/1.1\r\nx: ', headOf({ ...session, 'content-length': 10_000 })];
  const senders = await times(900, (index) => openSocket(gateway, starts[index % 3]));
  const timer = setInterval(() => senders.forEach((socket, index) => index % 3 && socket.write('a')), 2000);
  const readers = await times(10, () =>
    openSocket(gateway, postOf(callOf('act', { fault: 'large', count: 8 }), session)),
  );
  await until('all to be taken in', 5000, () => descriptorsOf(gateway) >= before + 900);
  try {
    const ms = await until('all to be dropped', DROP_MS, () => descriptorsOf(gateway) <= before + 2);
    return `all 910 dropped within ${rounded(ms / 1000)} s`;
  } finally {
    clearInterval(timer);
    for (const socket of [...senders, ...readers]) socket.destroy();
  }
}

/** Each client ties up 8 MiB, so the budget of 256 MiB holds 32, and more for what the system buffers. */
const hoard = (open) => async (gateway, session) => {
  const before = descriptorsOf(gateway);
  const sockets = [];
  while (sockets.length < 150) sockets.push(await open(gateway, session));
  const left = descriptorsOf(gateway) - before;
  for (const socket of sockets) socket.destroy();
  assert.ok(left < 80, `${left} are still held`);
  return `${left} of 150 still held`;
};

async function holdUpload(gateway, session) {
  const socket = await openSocket(gateway, headOf({ ...session, 'content-length': 9 * MiB }));
  await new Promise((resolve) => socket.write(Buffer.alloc(8 * MiB, ' '), resolve));
  return socket;
}

async function holdAnswer(gateway, session) {
  const socket = await openSocket(gateway, postOf(callOf('act', { fault: 'large', count: 8 }), session));
  await once(socket, 'readable');
  return socket;
}

async function ignoreStream(gateway, session) {
  const before = descriptorsOf(gateway);
  const socket = await openSocket(gateway, postOf(callOf('act', { fault: 'chatter', count: 300 }), session));
  await once(socket, 'readable');
  const ms = await until('the stream to be dropped', 10_000, () => descriptorsOf(gateway) <= before);
  socket.destroy();
  return `dropped after ${rounded(ms)} ms`;
}

export const SLOW_CLIENTS = {
  'slow-clients': {
    'requests sent four bytes at a time': withGateway(trickle),
    'clients that never finish a request or read an answer': withGateway(stall),
    'unfinished uploads of 1,200 MiB in all': withGateway(hoard(holdUpload)),
    'unread answers of 1,200 MiB in all': withGateway(hoard(holdAnswer)),
    'an unread stream of 300 MiB': withGateway(ignoreStream),
  },
};
