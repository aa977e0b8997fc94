import type * as V8 from 'node:v8';
import { lazy } from '../io/lazy.ts';

const v8 = lazy<typeof V8>('node:v8');

const FLAGS = [
  // V8 guesses which objects will last, and makes them in the old generation. Under load it guesses wrong, and each
  // such object then keeps all of its call alive: twenty times the work for the collector.
  '--no-allocation-site-pretenuring',
  // By default the heap may grow to four times what is in use.
  '--heap-growing-percent=50',
];

/** Once a flag has changed, Node compiles its own modules without their code cache. So the start goes first. */
const DELAY_MS = 1000;

/** Suits V8 to a process that serves for long. It is for the command alone: a library's host decides for itself. */
export function tuneEngine(): void {
  setTimeout(() => v8().setFlagsFromString(FLAGS.join(' ')), DELAY_MS).unref();
}
