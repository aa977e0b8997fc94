import { existsSync } from 'node:fs';
import { MAX_MESSAGE_BYTES } from '../../../model/limits.ts';
import { quote } from '../../../model/quote.ts';
import type { StdioUpstream } from '../../../model/upstream.ts';
import { createLineWriter, readLines } from '../../../protocol/lines.ts';
import { Failure, tooLarge } from '../failure.ts';
import { guessId } from '../incoming.ts';
import { startChild } from './child.ts';
import type { Link, Peer } from './link.ts';

/** What may wait for a child that does not read. */
const MAX_UNREAD_BYTES = 4 * MAX_MESSAGE_BYTES;
/** An exit, the last output and the end of the pipes are reported in any order. */
const LAST_WORDS_MS = 100;

/** A line that says what went wrong, and is no frame of a stack trace. */
const COMPLAINT = /^(?!\s).*(?:error|exception|fatal|panic)/i;

function whyNotStarted({ code, message }: NodeJS.ErrnoException, { command, cwd }: StdioUpstream): string {
  if (code !== 'ENOENT') return message;
  return cwd && !existsSync(cwd) ? `there is no folder "${cwd}"` : `the command "${command}" was not found`;
}

/** A child process. `print` gets the lines that are not messages, and gives them back without secrets. */
export function openStdioLink(upstream: StdioUpstream, print: (line: string) => string, peer: Peer): Link {
  const { process: child, stop } = startChild(upstream);
  // This comes first, since a process that found no free descriptor has no pipes.
  child.on('error', (error) =>
    peer.lose(
      new Failure('unreachable', 'it could not be started', { detail: whyNotStarted(error, upstream) }),
    ),
  );
  const writer = createLineWriter(child.stdin);

  let lastLine: string | undefined;
  let complaint: string | undefined;
  function onStderr(line: Buffer): void {
    lastLine = print(line.toString());
    if (COMPLAINT.test(lastLine)) complaint = lastLine;
  }

  function onGone(): void {
    const { exitCode, signalCode } = child;
    const end = signalCode
      ? `was ended by ${signalCode}`
      : exitCode === null
        ? 'closed its pipes'
        : `exited with code ${exitCode}`;
    const said = exitCode ? (complaint ?? lastLine) : undefined;
    peer.lose(new Failure('lost', `its process ${end}`, { detail: said && `it printed ${quote(said)}` }));
  }
  const onGoing = (): void => void setTimeout(onGone, LAST_WORDS_MS).unref();
  child.on('close', onGone).on('exit', onGoing);
  child.stdin.on('error', onGoing);
  child.stdout.on('end', onGoing);
  function onLine(line: Buffer): void {
    const text = line.toString();
    // Many servers print a banner where only messages belong.
    if (/^\s*(?:\{|\[\s*\{)/.test(text)) peer.receive(text);
    else print(text);
  }
  let head = '';
  readLines(
    child.stdout,
    onLine,
    (start) => peer.fail(guessId((head = start.toString())), tooLarge()),
    (end) => peer.fail(guessId(head + end.toString()), tooLarge()),
  );
  readLines(child.stderr, onStderr, () => {});

  const hasRoom = (): boolean => child.stdin.writableLength <= MAX_UNREAD_BYTES;
  return {
    transport: 'stdio',
    hasSession: false,
    send(text, { id }) {
      if (hasRoom()) writer.write(text);
      else peer.fail(id, new Failure('refused', 'it is not reading its requests'));
    },
    tell(text) {
      if (hasRoom()) writer.write(text);
    },
    close() {
      writer.flush();
      return stop();
    },
  };
}
