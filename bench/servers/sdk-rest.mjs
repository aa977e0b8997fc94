// A REST API as tools, on the official SDK and `fetch`: `sdk-rest.mjs PORT ORIGIN TOOLS text|structured`.
import { ORDER, toolsOf } from '../api.mjs';
import { serveTools } from './sdk-http.mjs';

const [port, origin, count, form] = process.argv.slice(2);
const isStructured = form === 'structured';
const tools = toolsOf(Number(count)).map((tool) => (isStructured ? { ...tool, outputSchema: ORDER } : tool));

serveTools(port, {
  listTools: () => ({ tools }),
  async callTool({ arguments: { id } }) {
    const reply = await fetch(`${origin}/orders/${encodeURIComponent(id)}`);
    const text = await reply.text();
    const content = [{ type: 'text', text }];
    return isStructured ? { content, structuredContent: JSON.parse(text) } : { content };
  },
});
