import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { stdioUpstream } from '../contenders.mjs';
import { drive } from '../load/drive.mjs';
import { openHttpClient } from '../load/http-client.mjs';
import { listTools } from '../load/messages.mjs';
import { rounded } from '../report.mjs';
import { callOf, expectAnswer, openSession, send } from './requests.mjs';
import {
  FAULTY_SOURCES,
  getOrder,
  openAt,
  peakOf,
  startFaulty,
  startGateway,
  times,
  until,
  within,
} from './rig.mjs';

const RELOADS = 30;

/** Every edit changes the catalog, and for an MCP server replaces its process. */
const reloading = (edit, sources) => async () => {
  const gateway = await startGateway({ sources });
  const watcher = await openHttpClient(gateway);
  const state = { isOver: false };
  async function reload() {
    for (let round = 1; round <= RELOADS; round++) {
      const isDone = edit(gateway, round);
      if (round % 2 === 0) gateway.child.kill('SIGHUP');
      await until('the new catalog', 15_000, async () => isDone(await listTools(watcher)));
    }
  }
  async function load(era) {
    let calls = 0;
    while (!state.isOver)
      calls += (await drive({ ...gateway, era }, getOrder, { connections: 32, seconds: 2 })).calls;
    return calls;
  }
  const [, ...counts] = await Promise.all([
    reload().finally(() => (state.isOver = true)),
    load('modern'),
    load('legacy'),
  ]);
  watcher.close();
  return `${RELOADS} reloads, ${rounded(counts[0] + counts[1])} right answers and no other, ${peakOf(gateway)}`;
};

function editDocument(gateway, round) {
  gateway.saveOrders(100 + round);
  return (tools) => tools.length === 100 + round;
}

function replaceServer(gateway, round) {
  const primitives = [{ source: { tool: 'getorder' }, description: `Round ${round}` }];
  gateway.saveConfig({
    sources: { orders: { ...stdioUpstream(1000), env: { ROUND: `${round}` }, primitives } },
  });
  return ([tool]) => tool.description === `Round ${round}`;
}

/** A request may be turned away once the signal has come. Every call that the log shows as run must have had its answer. */
async function terminating() {
  const upstream = await startFaulty();
  const gateway = await startGateway({ sources: { faulty: FAULTY_SOURCES.REST(upstream) } });
  const session = await openSession(gateway);
  const act = (fault) => send(gateway, callOf('act', { fault }), session);
  const counts = { answered: 0, refused: 0, closed: 0 };
  let isStopping = false;
  const load = times(128, async () => {
    const client = await openHttpClient(gateway);
    try {
      for (;;) await getOrder(client, counts.answered).then(() => counts.answered++);
    } catch (error) {
      assert.ok(isStopping && /503|connection closed|ECONNRESET|EPIPE/.test(error.message), error);
      counts[error.message.includes('503') ? 'refused' : 'closed']++;
    }
  });
  const hung = times(50, async () => expectAnswer(await act('hang'), 503, /shut down before/));
  const slow = times(50, async () => expectAnswer(await act('hold'), 200, /"text":"ok"/));
  await until(
    'the calls to be under way',
    20_000,
    async () => counts.answered > 2000 && (await openAt(upstream)) === 100,
  );
  isStopping = true;
  const took = await within(9500, () =>
    Promise.all([gateway.stop(), load.then(() => fetch(`${upstream.origin}/release`)), hung, slow]),
  );
  assert.equal(gateway.child.exitCode, 0);
  assert.equal(readFileSync(gateway.logPath, 'utf8').split('"getorder"').length - 1, counts.answered);
  const turnedAway = `${counts.refused} got 503 and ${counts.closed} a closed connection before they ran`;
  return `${rounded(counts.answered)} calls run and answered; ${turnedAway}; 50 slow ones finished, 50 hung ones got an error; exit 0 after ${took}`;
}

export const LIFECYCLE = {
  reload: {
    'of a document, under load': reloading(editDocument),
    'of a stdio server, under load': reloading(replaceServer, { orders: stdioUpstream(1000) }),
  },
  sigterm: { 'under load': terminating },
};
