import { quote } from '../../model/quote.ts';

/** An argument that fits its schema but cannot be sent. */
export class BadArgument extends Error {
  constructor(name: string, problem: string) {
    super(`${quote(name)} ${problem}.`);
  }
}
