import { useState } from 'preact/hooks';
import type { ProxyStatus, Status } from '../../src/admin/shapes.ts';
import { GATEWAY } from '../api.ts';
import { formatJson } from '../format.ts';
import { Code } from './code.tsx';
import { Choice } from './field.tsx';

export const endpointOf = (status: Status, proxy: ProxyStatus): string =>
  (status.publicUrl ?? GATEWAY).replace(/\/$/, '') + proxy.path;

const shellWord = (text: string): string =>
  /^\w[\w.:/-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

type Snippet = (id: string, url: string, headers?: { Authorization: string }) => string;

const CLIENTS = {
  'Claude Code': {
    place: 'Run in a terminal',
    snippet: (id, url, headers) =>
      `claude mcp add --transport http ${shellWord(id)} ${shellWord(url)}${headers ? ` --header 'Authorization: ${headers.Authorization}'` : ''}`,
  },
  // Its configuration file starts local servers only, so a bridge stands between.
  'Claude Desktop': {
    place: 'claude_desktop_config.json',
    snippet: (id, url, headers) => {
      const plain = url.startsWith('http:') ? ['--allow-http'] : [];
      const args = [
        '-y',
        'mcp-remote',
        url,
        ...plain,
        ...(headers ? ['--header', 'Authorization:${AUTH}'] : []),
      ];
      return formatJson({
        mcpServers: { [id]: { command: 'npx', args, env: headers && { AUTH: headers.Authorization } } },
      });
    },
  },
  Cursor: {
    place: '.cursor/mcp.json',
    snippet: (id, url, headers) => formatJson({ mcpServers: { [id]: { url, headers } } }),
  },
  'VS Code': {
    place: '.vscode/mcp.json',
    snippet: (id, url, headers) => formatJson({ servers: { [id]: { type: 'http', url, headers } } }),
  },
} satisfies Record<string, { place: string; snippet: Snippet }>;

type Client = keyof typeof CLIENTS;

export function Connect({ status, proxy }: { status: Status; proxy: ProxyStatus }) {
  const [client, setClient] = useState<Client>('Claude Code');
  const { place, snippet } = CLIENTS[client];
  const headers = proxy.auth === 'keys' ? { Authorization: 'Bearer YOUR_KEY' } : undefined;
  const options = (Object.keys(CLIENTS) as Client[]).map((name) => [name, name] as const);
  return (
    <div class="stack">
      <Choice label="Client" value={client} options={options} onChange={setClient} />
      <Code
        wrap
        title={place}
        text={snippet(proxy.id === 'default' ? 'pegboard' : proxy.id, endpointOf(status, proxy), headers)}
      />
      {headers && (
        <small>
          Put <a href="#/keys">a key</a> in place of YOUR_KEY.
        </small>
      )}
    </div>
  );
}
