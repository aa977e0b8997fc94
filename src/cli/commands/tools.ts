import { labelOf } from '../../catalog/spelling.ts';
import { estimateTokens } from '../../catalog/tokens.ts';
import { routeFor } from '../../gateway/call-tool.ts';
import type { ServedProxy } from '../../gateway/served-proxy.ts';
import { disarm } from '../../io/disarm.ts';
import { stringifyJson } from '../../io/json.ts';
import type { Entry } from '../../model/gateway.ts';
import type { Hints } from '../../model/tool.ts';
import { type Flags, refuseErrors, withGateway, withInputs } from '../open.ts';
import { printRemarks } from '../print-diagnostics.ts';
import { columns, count, digits, print, styleFor } from '../style.ts';

/** MCP's defaults: a tool that says nothing may destroy. */
function effectOf({ readOnlyHint, destructiveHint = true, idempotentHint }: Hints): string {
  if (readOnlyHint) return 'read-only';
  return (destructiveHint ? 'destructive' : 'additive') + (idempotentHint ? ', idempotent' : '');
}

const noteOf = ({ reason, tool }: Entry): string =>
  reason === undefined ? '' : tool.original === undefined ? reason : `was ${tool.original}: ${reason}`;

async function tableOf(proxy: ServedProxy, hasTitle: boolean): Promise<string[]> {
  const { bold, dim, yellow } = styleFor(process.stdout);
  const { snapshot, door } = proxy;
  const { entries: all, sources, config } = snapshot!;
  // For its error: an outage must not look like an empty catalog.
  await proxy.list('prompts', door.owner);
  const entries = all.filter((entry) => routeFor(snapshot!, entry.name, door.owner)?.entry === entry);
  const tokens = entries.map(({ definition }) => estimateTokens(definition));
  const rows = entries.map((entry, index) => {
    const origin = (sources.size > 1 ? `${entry.source}: ` : '') + labelOf(entry.tool);
    return [entry.name, origin, effectOf(entry.hints), digits(tokens[index]!).padStart(6), noteOf(entry)].map(
      disarm,
    );
  });
  const [head, ...body] = columns(
    [['NAME', 'ORIGIN', 'HINTS', 'TOKENS', rows.some((row) => row[4]) ? 'NOTE' : ''], ...rows],
    [bold, String, dim, dim, yellow],
  );
  const hidden = all.length > entries.length ? `; ${digits(all.length - entries.length)} more hidden` : '';
  const search = config.settings.search ? '. Clients see them through search_tools' : '';
  const total = `${count(entries.length, 'tool')}, about ${count(
    tokens.reduce((sum, some) => sum + some, 0),
    'token',
  )}${hidden}${search}.`;
  return [
    ...(hasTitle ? [bold(disarm(`Proxy ${proxy.id} at ${proxy.path}`)), ''] : []),
    head!,
    ...body,
    '',
    total,
  ];
}

export function run(inputs: string[], flags: Flags & { json?: boolean; expand?: boolean }): Promise<number> {
  if (flags.json || flags.expand) {
    return withGateway(inputs, flags, async (owner, { snapshot }) => {
      const data = flags.expand
        ? { 'x-tyk-mcp-server': { primitives: snapshot!.expand() } }
        : { tools: await owner.listTools() };
      print(process.stdout, [stringifyJson(data, 2)]);
      return 0;
    });
  }
  return withInputs(inputs, flags, {}, async ({ report, proxies }) => {
    refuseErrors(report);
    await printRemarks(report.diagnostics.filter(({ code }) => code !== 'repaired-name'));
    const tables = await Promise.all([...proxies.values()].map((proxy) => tableOf(proxy, proxies.size > 1)));
    print(process.stdout, [tables.map((lines) => lines.join('\n')).join('\n\n') || 'There is no proxy.']);
    return 0;
  });
}
