import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { orNothing } from '../../io/stat.ts';
import { quote } from '../../model/quote.ts';
import type { StdioUpstream } from '../../model/upstream.ts';
import { isProjectName } from '../kind.ts';
import { failed, note } from '../outcome.ts';
import type { OpenSource } from './source-entry.ts';

const LAUNCHER = /pegboard|[\\/]cli[\\/]main\.js$/i;

const real = (path: string): string => orNothing(() => realpathSync(path)) ?? path;

function servesFile({ command, args, cwd = '.' }: StdioUpstream, file: string): boolean {
  // A shell takes the whole command as one argument.
  const words = [command, ...args].flatMap((word) => (/\sserve\b/.test(word) ? word.split(/[\s"']+/) : word));
  const serve = words.indexOf('serve');
  if (serve === -1 || !words.slice(0, serve).some((word) => LAUNCHER.test(word))) return false;
  const named = words.slice(serve + 1).filter((word) => word && !word.startsWith('-'));
  const paths = named.flatMap((word) => [resolve(cwd, word), resolve(word)]);
  if (named.length === 0 && isProjectName(file)) paths.push(resolve(cwd));
  return paths.some((path) => [real(file), real(dirname(file))].includes(real(path)));
}

/** Leaves out an entry that starts Pegboard on the file that holds it, which would start it again without end. */
export const skippingSelf =
  (open: OpenSource): OpenSource =>
  (files) => {
    const outcome = open(files);
    const { id = '', at, upstream } = outcome.value ?? {};
    if (!at || upstream?.kind !== 'stdio' || !servesFile(upstream, at.file)) return outcome;
    return failed(
      note('skipped-server', `the server ${quote(id)} is left out: it starts Pegboard on this same file`, at),
    );
  };
