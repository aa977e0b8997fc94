import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, test } from 'vitest';

/** The path of the first of these programs that is on PATH. */
export const findProgram = (...names: string[]) =>
  names
    .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)))
    .find((path) => existsSync(path));

/**
 * A suite that needs something besides Node. Where that is missing, the suite is left out with a line that says so,
 * or fails if PEGBOARD_TEST_ALL=1.
 */
export function describeWith(need: string, isPresent: unknown, title: string, suite: () => void) {
  if (isPresent) return describe(title, suite);
  if (process.env.PEGBOARD_TEST_ALL === '1') {
    return test(title, () => {
      throw new Error(`PEGBOARD_TEST_ALL=1, but this suite needs ${need}`);
    });
  }
  process.stderr.write(`Left out "${title}": it needs ${need}.\n`);
  return describe.skip(title, suite);
}
