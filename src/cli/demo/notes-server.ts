// The demo's MCP server, run as a child process. Its `search` collides with the shop's.
import { openGateway } from '../../create-gateway.ts';
import { SILENT } from '../../io/log.ts';
import { serveStdio } from '../../server/stdio.ts';
import { defineTool, openBuiltinSource } from '../../sources/builtin.ts';
import { onlyProxy } from '../open.ts';

const notes = ['Order more coping saws before spring.', 'The parts bins fit the small hooks only.'];

const builtin = openBuiltinSource([
  defineTool({
    name: 'search',
    description: "Search the workshop's notes.",
    input: { type: 'object', properties: { query: { type: 'string' } } },
    annotations: { readOnlyHint: true },
    run: ({ query = '' }) => notes.filter((note) => note.toLowerCase().includes(query.toLowerCase())),
  }),
  defineTool({
    name: 'addNote',
    description: 'Write a note.',
    input: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    annotations: { destructiveHint: false },
    run: ({ text }) => `Saved as note ${notes.push(text)}.`,
  }),
]);

const assembly = await openGateway(
  { inputs: [], options: {} },
  { log: SILENT, builtin, lock: 'read', watch: false },
);
await serveStdio(onlyProxy(assembly.gateway), process.stdin, process.stdout, SILENT).done;
await assembly.close();
