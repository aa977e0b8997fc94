// Reloads a changing document 220 times, and prints what the process holds after 20 and at the end.
import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openGateway } from '../../src/create-gateway.ts';
import { ownerOf } from '../../src/gateway/owner.ts';
import { SILENT } from '../../src/io/log.ts';

const [folder, baseUrl] = process.argv.slice(2);
const file = join(folder, 'api.json');
const write = (round) =>
  writeFileSync(
    file,
    JSON.stringify({
      openapi: '3.1.0',
      paths: { '/a': { get: { operationId: 'a', summary: `${round}`, description: 'x'.repeat(100_000) } } },
    }),
  );

write(0);
const { gateway, close } = await openGateway(
  { inputs: [file], baseUrl, lock: join(folder, 'lock') },
  { log: SILENT, lock: 'record', watch: true },
);
const owner = ownerOf(gateway.proxies.get('default'));

async function holdingsAfter(from, to) {
  for (let round = from; round < to; round++) {
    write(round);
    await gateway.reload();
    assert.equal((await owner.listTools())[0].annotations.title, `${round}`);
    assert.equal((await owner.callTool('a', {})).content[0].text, '{}');
  }
  globalThis.gc();
  return { heap: process.memoryUsage().heapUsed, descriptors: readdirSync('/dev/fd').length };
}

console.log(JSON.stringify({ early: await holdingsAfter(1, 21), late: await holdingsAfter(21, 221) }));
await close();
