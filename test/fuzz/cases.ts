import assert from 'node:assert/strict';
import { expect } from 'vitest';
import { createRandom } from './mutate.ts';

const TIMES = Number(process.env.FUZZ_TIMES ?? 1);
const FIRST = Number(process.env.FUZZ_FIRST ?? 0);

/** A test's time limit, which grows with its cases. */
export const LIMIT = { timeout: 120_000 * Math.max(TIMES, 1) };

/** The engine's own words, which show that an exception was caught and passed off as a message. */
const DEFECT =
  /Cannot (?:read|set) propert|Cannot (?:convert|destructure|use 'in'|mix BigInt)|is not (?:a function|iterable)|Maximum call stack|serialize a BigInt|URI malformed|Invalid (?:URL|time value|array length|string length)|ERR_INVALID_ARG|Received (?:type|an instance)/;

/** These diagnostics name the faulty value, and quote the URL parser or Ajv on purpose. */
const QUOTATION = /was not read: (?:URI malformed|Invalid URL)$|outputSchema cannot be compiled \(.*/;

export function checkWords(text) {
  assert.equal(typeof text, 'string');
  assert.doesNotMatch(text.replace(QUOTATION, ''), DEFECT);
}

/**
 * Runs numbered cases, each with its own seed. `attempt` tells `show` its input, and gives the name of the outcome.
 * Each of `outcomes` must turn up, so that mutations which are all refused at the door do not pass for a test.
 */
export async function fuzz(count, outcomes, attempt) {
  const faults = new Map();
  const seen = new Set();
  for (let number = FIRST; number < FIRST + count * TIMES; number++) {
    let input = '';
    try {
      seen.add(await attempt(createRandom(Math.imul(number, 0x9e3779b1)), (text) => (input = text)));
      assert.deepEqual(Object.keys(Object.prototype), []);
    } catch (error) {
      const place = /src\/\S+/.exec(error.stack)?.[0] ?? error.message.slice(-60);
      const report = `FUZZ_FIRST=${number}: ${error.stack.slice(0, 900)}\n${input.slice(0, 2500)}`;
      if (!faults.has(place)) faults.set(place, report);
    }
  }
  assert.equal(faults.size, 0, [...faults.values()].join('\n\n'));
  expect([...seen]).toEqual(expect.arrayContaining(outcomes));
}
