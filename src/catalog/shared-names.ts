import type { ProxyConfig } from '../model/config.ts';
import { type Diagnostic, within } from '../model/diagnostic.ts';
import type { Entry } from '../model/gateway.ts';
import { quote } from '../model/quote.ts';
import type { SourceTool } from '../model/source.ts';
import { labelOf } from './spelling.ts';

interface Slice {
  readonly config: ProxyConfig;
  readonly entries: readonly Entry[];
}

const isSameOperation = ({ route: a }: SourceTool, { route: b }: SourceTool): boolean =>
  a?.path === b?.path && a?.method === b?.method;

function conflict({ config }: Slice, entry: Entry, first: Slice, rival: Entry): Diagnostic {
  const { primitives, primitivesAt } = config.sources[0]!.selection;
  const side = ({ id }: ProxyConfig, { tool }: Entry) => `${labelOf(tool)} in proxy ${quote(id)}`;
  return {
    severity: 'error',
    code: 'cross-proxy-name',
    message: `the tool name ${quote(entry.name)} is ${side(first.config, rival)} but ${side(config, entry)}.`,
    hint: 'Proxies of one API may share a name only for the same operation. Rename one of the two.',
    at: entry.override && primitivesAt ? within(primitivesAt, primitives.indexOf(entry.override)) : config.at,
    proxy: config.id,
    subject: labelOf(entry.tool),
  };
}

/** Tyk's rule for the slices of one API: a name that two of them share means one operation. The later slice is at fault. */
export function checkSharedNames(slices: readonly Slice[]): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  for (const [api, group] of Map.groupBy(slices, ({ config }) => config.api)) {
    const holders = new Map<string, [Slice, Entry]>();
    for (const slice of api === undefined || group.length < 2 ? [] : group) {
      for (const entry of slice.entries) {
        if (!entry.exposed) continue;
        const [first, rival] = holders.get(entry.name) ?? [];
        if (!first || !rival) holders.set(entry.name, [slice, entry]);
        else if (first.config.id !== slice.config.id && !isSameOperation(rival.tool, entry.tool))
          diagnostics.push(conflict(slice, entry, first, rival));
      }
    }
  }
  return diagnostics;
}
