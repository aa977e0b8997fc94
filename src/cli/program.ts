import { Command, InvalidArgumentError, Option } from 'commander';
import { VERSION } from '../io/version.ts';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const wholeNumber = (max: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) > max)
    throw new InvalidArgumentError(`It must be a whole number from 0 to ${max}.`);
  return Number(text);
};

const port = (description: string): Option =>
  new Option('--port <number>', description).argParser(wholeNumber(65_535));

const withInputs = (command: Command): Command =>
  command
    .argument(
      '[inputs...]',
      'API documents (files or URLs), MCP client configurations, Tyk definitions or a folder (default: ./pegboard.yaml)',
    )
    .optionsGroup('Input options:')
    .option('--proxy <id>', 'use this proxy alone')
    .option('--base-url <url>', 'where the API is, instead of what its document says')
    .option('--header <"Name: value">', 'send this header upstream (repeatable)', collect)
    .option('--tag <tag>', 'only operations with this tag (repeatable)', collect)
    .option('--read-only', 'only tools that change nothing')
    .option('--strict', "Tyk's rules: report illegal and colliding names instead of repairing them")
    .option('--search', 'list three search tools instead of the whole catalog')
    .option('--frozen', 'write no lock, and withhold tools that are new or changed since it')
    .option('--lock <path>', 'where names are remembered')
    .optionsGroup('Options:');

/** Parses the command line, runs its command and gives the exit code. */
export async function runProgram(argv: readonly string[]): Promise<number> {
  let code = 0;
  const program = new Command('pegboard')
    .description('One catalog of MCP tools from REST APIs, MCP servers and built-in functions.')
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError('Add --help to see the usage.');

  /** A command's code is loaded only when it runs. */
  function command(
    usage: string,
    description: string,
    load: () => Promise<{ run: (...args: never[]) => Promise<number> | number }>,
  ): Command {
    return program
      .command(usage)
      .description(description)
      .action(async (...args: unknown[]) => {
        code = await (await load()).run(...(args as never[]));
      });
  }

  withInputs(
    command('serve', 'serve every proxy over HTTP, or one over stdio', () => import('./commands/serve.ts')),
  )
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .addOption(port('the port to listen on; 0 picks one (default: 8080)'))
    .option('--allow-anonymous', 'serve proxies without authentication beyond loopback too')
    .addOption(new Option('--stdio', 'serve one proxy on stdin and stdout').conflicts(['host', 'port']));
  withInputs(command('tools', 'print the catalog', () => import('./commands/tools.ts')))
    .option('--json', 'the tools as clients get them')
    .option('--expand', "the expanded shape of Tyk's x-tyk-mcp-server");
  withInputs(command('call <name>', 'call one tool', () => import('./commands/call.ts')))
    .option('--args <json>', 'the arguments, as a JSON object')
    .option('--dry-run', 'print the HTTP request, with secrets masked, and send nothing')
    .option('--json', 'print the whole MCP result');
  withInputs(
    command(
      'check',
      'print every diagnostic, and what differs from the lock',
      () => import('./commands/check.ts'),
    ),
  )
    .option('--json', 'for programs')
    .addOption(new Option('--fix', 'write the overrides that resolve hard errors').conflicts('frozen'));
  withInputs(
    command('lock', "record today's names and definitions", () => import('./commands/lock.ts')),
  ).option('--prune', 'release the names that are no longer in use');
  withInputs(
    command('init', 'write a commented pegboard.yaml for the inputs', () => import('./commands/init.ts')),
  );
  command('key', 'make an API key', () => import('./commands/key.ts'))
    .option('--id <id>', 'its name in logs')
    .option('--policy <id>', 'a policy that applies to it (repeatable)', collect)
    .option('--expires <when>', 'a date, or a span such as 30d or 12h');
  withInputs(
    command(
      'login <source>',
      'sign in to a hosted MCP server with OAuth',
      () => import('./commands/login.ts'),
    ),
  )
    .option('--client-id <id>', 'for a server that does not register clients itself')
    .option('--scope <scopes>', 'the scopes to ask for, separated by spaces')
    .addOption(port('the port of the callback (default: any free one)'));
  withInputs(
    command(
      'agent <question>',
      'let a model answer a question with the tools',
      () => import('./commands/agent.ts'),
    ),
  )
    .option('--model <name>', 'the model, at OPENAI_BASE_URL with OPENAI_API_KEY')
    .option('--instruction <text>', 'the system message')
    .option(
      '--max-iterations <number>',
      'rounds of calls before the model must answer (default: 3)',
      wholeNumber(1000),
    )
    .option('-y, --yes', 'run tools that are not read-only without asking');
  command(
    'demo',
    'serve a bundled example that needs no network',
    () => import('./commands/demo.ts'),
  ).addOption(port('the port to listen on; 0 picks one (default: 8080)'));

  await program.parseAsync(argv);
  return code;
}
