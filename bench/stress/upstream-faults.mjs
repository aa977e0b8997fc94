import { rounded } from '../report.mjs';
import { callOf, expectFailure, openSession, send } from './requests.mjs';
import {
  besideHealthyCalls,
  openAt,
  FAULTY_SOURCES,
  QUICK_MS,
  restartFaulty,
  startFaulty,
  startGateway,
  times,
  until,
  within,
} from './rig.mjs';

const TIMEOUT = 2;
const TIMED_OUT = /2 s/;
const BROKEN = /may have (?:run|been carried out)|is down/;
const TOO_LARGE = /(?:larger|longer) than/;

const untilServing = (gateway, session) =>
  until('the source to serve', 35_000, async () => {
    const { text } = await send(gateway, callOf('act', { fault: 'ok' }), session);
    return text.includes('"text":"ok"');
  });

/** After the work, the source must serve again, and the gateway must have given up every request to it. */
const against = (kind, timeout, work) => async () => {
  const upstream = await startFaulty();
  const faulty = { ...FAULTY_SOURCES[kind](upstream), timeout };
  const gateway = await startGateway({ sources: { faulty } });
  const session = await openSession(gateway);
  await untilServing(gateway, session);
  return besideHealthyCalls(gateway, async () => {
    const figures = await work(gateway, session, upstream);
    const ms = await untilServing(gateway, session);
    await until('requests to be given up', QUICK_MS, async () => (await openAt(upstream)) === 0);
    return `${figures}; serving again after ${rounded(ms)} ms`;
  });
};

/** Callers who each meet a fault again and again for some seconds. */
const meeting = (kind, args, words, atOnce) =>
  against(kind, words === TIMED_OUT ? TIMEOUT : undefined, async (gateway, session) => {
    const end = performance.now() + 3000;
    let calls = 0;
    await times(atOnce, async () => {
      for (; performance.now() < end; calls++)
        await within(QUICK_MS, () => expectFailure(gateway, session, args, words));
    });
    return `${rounded(calls)} calls failed with the reason`;
  });

const restarting = (kind) =>
  against(kind, undefined, async (gateway, session, upstream) => {
    for (let round = 0, running = upstream; round < 3; round++) {
      await untilServing(gateway, session);
      const held = times(100, () => expectFailure(gateway, session, { fault: 'hang' }, BROKEN));
      await until('the calls to arrive', QUICK_MS, async () => (await openAt(upstream)) >= 100);
      running.child.kill('SIGKILL');
      await Promise.all([held, running.exited]);
      await expectFailure(gateway, session, { fault: 'ok' }, /not sent|is down/);
      running = restartFaulty(upstream);
    }
    return 'killed 3 times with 100 calls under way, each answered';
  });

const overHttp = (kind) => ({
  hangs: meeting(kind, { fault: 'hang' }, TIMED_OUT, 200),
  'answers a byte at a time, without end': meeting(kind, { fault: 'drip' }, TIMED_OUT, 200),
  resets: meeting(kind, { fault: 'reset' }, BROKEN, 20),
  'resets within its answer': meeting(kind, { fault: 'cut' }, BROKEN, 20),
  restarts: restarting(kind),
  'sends 50 MB': meeting(kind, { fault: 'huge' }, TOO_LARGE, 8),
  'sends a gzip bomb of 1 GiB': meeting(kind, { fault: 'bomb' }, TOO_LARGE, 8),
});

export const UPSTREAM_FAULTS = {
  'rest-faults': overHttp('REST'),
  'mcp-faults': {
    ...overHttp('MCP'),
    'sends an event of 50 MB': meeting('MCP', { fault: 'large', count: 48 }, TOO_LARGE, 8),
    'hangs, on stdio': meeting('stdio', { fault: 'hang' }, TIMED_OUT, 200),
    'exits, on stdio': meeting('stdio', { fault: 'exit' }, BROKEN, 20),
    'sends 50 MB, on stdio': meeting('stdio', { fault: 'large', count: 48 }, TOO_LARGE, 2),
  },
};
