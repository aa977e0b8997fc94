#!/usr/bin/env node
import { CommanderError } from 'commander';
import { UsageError } from '../config/request.ts';
import { disarm } from '../io/disarm.ts';
import { OLDEST_NODE } from '../io/version.ts';
import { LoadError } from '../model/diagnostic.ts';
import { RpcError } from '../model/rpc-error.ts';
import { printDiagnostics } from './print-diagnostics.ts';
import { runProgram } from './program.ts';
import { print, styleFor } from './style.ts';
import { tuneEngine } from './tune-engine.ts';

/** Tells of a user's mistake, and gives the exit code. Anything else is a defect, and keeps its stack trace. */
async function explain(error: unknown): Promise<number> {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof LoadError) {
    await printDiagnostics(
      error.diagnostics.filter(({ severity }) => severity !== 'note'),
      process.stderr,
    );
    return 1;
  }
  if (!(error instanceof UsageError || error instanceof RpcError)) throw error;
  print(process.stderr, [`${styleFor(process.stderr).red('error')}: ${disarm(error.message)}`]);
  return error instanceof UsageError ? 2 : 1;
}

// A reader that has had enough, such as `head`, is no fault.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') process.exitCode = 1;
  });
}

// Clients start this with whichever Node is first on their PATH, and npm only warns of an old one.
if (Number.parseInt(process.versions.node) < OLDEST_NODE) {
  print(process.stderr, [
    `error: Pegboard needs Node ${OLDEST_NODE} or later, and ${process.execPath} is ${process.version}.`,
  ]);
  process.exit(1);
}

tuneEngine();
const code = await runProgram(process.argv).catch(explain);
process.exitCode ??= code;
