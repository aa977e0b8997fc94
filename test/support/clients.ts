import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';
import { CLI, envFor } from './cli.ts';

/** The official clients: SDK 1 speaks the legacy era, and SDK 2 is pinned to the modern one. */
export const ERAS = ['legacy', 'modern'];

const INFO = { name: 'test', version: '1' };

async function connect(era, transport, { setUp = (_client) => {}, ...options }) {
  const client =
    era === 'legacy'
      ? new ClientV1(INFO, options)
      : new Client(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } }, ...options });
  setUp(client);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

export function connectHttp(era, url, { headers = {}, ...options } = {}) {
  const Transport = era === 'legacy' ? HttpV1 : StreamableHTTPClientTransport;
  return connect(era, new Transport(new URL(url), { requestInit: { headers } }), options);
}

export function connectStdio(era, args, { cwd, env = {}, ...options }) {
  const Transport = era === 'legacy' ? StdioV1 : StdioClientTransport;
  const command = {
    command: process.execPath,
    args: [CLI, 'serve', '--stdio', ...args],
    cwd,
    env: envFor(cwd, env),
  };
  return connect(era, new Transport({ ...command, stderr: 'ignore' }), options);
}

export const namesOf = async (client) => (await client.listTools()).tools.map(({ name }) => name);
export const textOf = (result) => result.content.map(({ text }) => text).join('\n');
