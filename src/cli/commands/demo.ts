import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { labelOf } from '../../catalog/spelling.ts';
import type { RunningGateway } from '../../gateway/gateway.ts';
import { SHOP_DOCUMENT, startShop } from '../demo/shop.ts';
import { columns, print, styleFor } from '../style.ts';
import { serve } from './serve.ts';

function greet(gateway: RunningGateway, origin: string): void {
  const { bold, cyan, dim, yellow } = styleFor(process.stderr);
  const endpoint = `${origin}/mcp`;
  const tools = (gateway.snapshotOf('default')?.entries ?? []).map(({ name, source, tool, reason }) => [
    `  ${name}`,
    `${source}: ${labelOf(tool)}`,
    reason ? `← the shop already has "${tool.original}"` : '',
  ]);
  const clients = [
    ['  Endpoint', endpoint],
    ['  Claude Code', `claude mcp add --transport http pegboard ${endpoint}`],
    ['  Cursor', JSON.stringify({ mcpServers: { pegboard: { url: endpoint } } })],
    ['  VS Code', JSON.stringify({ servers: { pegboard: { type: 'http', url: endpoint } } })],
  ];
  print(process.stderr, [
    '',
    bold('A small REST API and an MCP server, as one catalog:'),
    ...columns(tools, [bold, dim, yellow]),
    '',
    bold('Connect a client:'),
    ...columns(clients, [String, cyan]),
    '',
    bold('Or try the tools, and add your own API, in the console:'),
    `  ${cyan(`${origin}/console/#secret=${gateway.config.adminSecret}`)}`,
    '',
    `Pegboard is listening on ${origin} ${dim('(Ctrl-C stops it, and forgets what you saved)')}`,
  ]);
}

export async function run({ port }: { port?: number }): Promise<number> {
  const shop = await startShop();
  const folder = mkdtempSync(join(tmpdir(), 'pegboard-demo-'));
  const sources = {
    shop: { openapi: './shop.json', baseUrl: `http://127.0.0.1:${(shop.address() as AddressInfo).port}` },
    notes: {
      command: process.execPath,
      args: [fileURLToPath(new URL(`../demo/notes-server${extname(import.meta.filename)}`, import.meta.url))],
    },
  };
  try {
    writeFileSync(join(folder, 'shop.json'), JSON.stringify(SHOP_DOCUMENT, null, 2));
    writeFileSync(
      join(folder, 'pegboard.json'),
      JSON.stringify({ sources, admin: { secret: randomBytes(18).toString('base64url') } }, null, 2),
    );
    return await serve([folder], { port }, greet);
  } finally {
    shop.close().closeAllConnections();
    rmSync(folder, { recursive: true, force: true });
  }
}
