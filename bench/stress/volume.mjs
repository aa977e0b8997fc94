import assert from 'node:assert/strict';
import { once } from 'node:events';
import { TOOL } from '../api.mjs';
import { stdioUpstream } from '../contenders.mjs';
import { drive } from '../load/drive.mjs';
import { rounded } from '../report.mjs';
import { callOf, expectAnswer, headOf, openSession, openSocket, send } from './requests.mjs';
import { checkAlive, descriptorsOf, getOrder, peakOf, startGateway, times, until } from './rig.mjs';

/** So small that a leak of 50 bytes a call, or 5 KB a session, would end the process. */
const TIGHT_HEAP_MB = 64;
const GROWTH_MB = 15;

const connections = (era, sources) => async () => {
  const gateway = await startGateway({ sources });
  const { calls, p99Ms } = await drive({ ...gateway, era }, getOrder, { connections: 512, seconds: 5 });
  return `${rounded(calls)} right answers in 5 s, p99 ${rounded(p99Ms)} ms, ${peakOf(gateway)}`;
};

async function million() {
  const gateway = await startGateway({}, TIGHT_HEAP_MB);
  const sizes = [];
  for (let round = 0; round < 10; round++) {
    const era = round % 2 === 0 ? 'modern' : 'legacy';
    await drive({ ...gateway, era }, getOrder, { connections: 32, calls: 100_000 });
    sizes.push(gateway.memoryMb());
  }
  const figures = `${sizes.map(Math.round).join(', ')} MB after each 100,000`;
  assert.ok(sizes.at(-1) - sizes[1] < GROWTH_MB, figures);
  return figures;
}

async function abandoned() {
  const gateway = await startGateway({}, TIGHT_HEAP_MB);
  await checkAlive(gateway);
  const [memory, descriptors] = [gateway.memoryMb(), descriptorsOf(gateway)];
  await times(20, async () => {
    for (let id = 0; id < 500; id++) {
      const session = await openSession(gateway);
      expectAnswer(await send(gateway, callOf(TOOL, { id }), session), 200, new RegExp(`id\\\\":${id},`));
      const stream = await openSocket(gateway, headOf(session, 'GET'));
      assert.match(String(await once(stream, 'data')), /^HTTP\/1.1 200/);
      stream.resetAndDestroy();
    }
  });
  await until('the streams to close', 5000, () => descriptorsOf(gateway) < descriptors + 100);
  await checkAlive(gateway);
  return `${rounded(memory)} MB before, ${rounded(gateway.memoryMb())} MB after`;
}

export const VOLUME = {
  connections: {
    '512 modern clients of a REST API': connections('modern'),
    '512 legacy clients of a stdio server': connections('legacy', { orders: stdioUpstream(1000) }),
  },
  million: { 'a million calls': million },
  sessions: { '10,000 sessions that call, listen and vanish': abandoned },
};
