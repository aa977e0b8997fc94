import { createInterface } from 'node:readline/promises';
import { textOfResult } from '../../agent/messages.ts';
import { runAgent } from '../../agent/run-agent.ts';
import { type AgentEvent, type Model, ModelError, type ProposedCall } from '../../agent/types.ts';
import { UsageError } from '../../config/request.ts';
import { innerCall } from '../../gateway/search-tools.ts';
import type { ServedProxy } from '../../gateway/served-proxy.ts';
import { disarm, disarmLines } from '../../io/disarm.ts';
import { stringifyJson } from '../../io/json.ts';
import { type Flags, withGateway } from '../open.ts';
import { count, print, styleFor } from '../style.ts';

const MAX_SHOWN = 200;
const ENDINGS = {
  complete: '',
  'iteration-limit': '; the rounds ran out, and --max-iterations allows more',
  'token-limit': "; the answer was cut off at the model's limit",
  'content-filter': "; the answer was cut off by the model's content filter",
};

const { stdin, stdout, stderr } = process;
const style = styleFor(stderr);

function modelOf(name: string | undefined): Model {
  const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey } = process.env;
  if (!name) throw new UsageError('name the model with --model.');
  if (!baseUrl && !apiKey)
    throw new UsageError(
      'set OPENAI_API_KEY, or OPENAI_BASE_URL for another server, such as http://localhost:11434/v1.',
    );
  return { name, baseUrl, apiKey };
}

function brief(text: string): string {
  const line = disarm(
    text
      .slice(0, 4 * MAX_SHOWN)
      .replaceAll(/\s+/g, ' ')
      .trim(),
  );
  return line.length > MAX_SHOWN ? `${line.slice(0, MAX_SHOWN)}…` : line;
}

/** In search mode, what counts is the tool that `call_tool` would call. */
function isReadOnly({ name, arguments: args, tool }: ProposedCall, proxy: ServedProxy): boolean {
  const inner = proxy.snapshot?.config.settings.search && name === 'call_tool' ? innerCall(args) : undefined;
  return (inner ? proxy.findTool(inner.name, proxy.door.owner) : tool)?.annotations?.readOnlyHint === true;
}

async function confirm(): Promise<boolean> {
  if (!stdin.isTTY || !stderr.isTTY || stdin.readableEnded) {
    print(stderr, [
      style.yellow('  It is not read-only, and there is no terminal to ask at. --yes allows it.'),
    ]);
    return false;
  }
  const terminal = createInterface({ input: stdin, output: stderr, terminal: false });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([
    terminal.question(style.yellow('  It is not read-only. Run it? [y/N] ')),
    closed,
  ]);
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}

/** Shows events as they come. Where stdout is no terminal it gets the answer alone, once that is known to be one. */
function createPrinter(): (event: AgentEvent) => void {
  let said = '';
  return (event) => {
    if (event.type === 'text') {
      said += event.text;
      if (stdout.isTTY) stdout.write(disarmLines(event.text));
      return;
    }
    if (said && stdout.isTTY) stdout.write('\n');
    else if (said && event.type === 'answer') print(stdout, [said]);
    else if (said) print(stderr, [disarmLines(said)]);
    said = '';
    print(stderr, [lineOf(event)]);
  };
}

function lineOf(event: Exclude<AgentEvent, { type: 'text' }>): string {
  switch (event.type) {
    case 'tool-call':
      // In full, since the user may be asked to approve it.
      return `${style.cyan(`→ ${brief(event.name)}`)} ${disarm(stringifyJson(event.arguments))}`;
    case 'tool-result': {
      const mark = event.result.isError
        ? style.red(`✗ ${brief(event.name)}`)
        : style.green(`← ${brief(event.name)}`);
      return `${mark} ${style.dim(brief(textOfResult(event.result)))}`;
    }
    case 'retry':
      return style.yellow(`The model answered ${event.status}. Trying again in ${event.seconds} s.`);
    case 'answer':
      return style.dim(`${count(event.usage.totalTokens, 'token')}${ENDINGS[event.ending]}`);
  }
}

export function run(
  query: string,
  inputs: string[],
  flags: Flags & { model?: string; yes?: boolean; instruction?: string; maxIterations?: number },
): Promise<number> {
  const model = modelOf(flags.model);
  const { instruction, maxIterations: maximumIterations } = flags;
  return withGateway(inputs, flags, async (gateway, proxy) => {
    const approve = (call: ProposedCall) => flags.yes || isReadOnly(call, proxy) || confirm();
    const show = createPrinter();
    try {
      for await (const event of runAgent({ gateway, model, query, instruction, maximumIterations, approve }))
        show(event);
      return 0;
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      print(stderr, [`${style.red('error')}: ${disarm(error.message)}`]);
      return 1;
    }
  });
}
