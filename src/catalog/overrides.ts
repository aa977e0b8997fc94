import { memoize } from '../io/lazy.ts';
import { type Diagnostic, type Place, within } from '../model/diagnostic.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import type { Primitive, Selection } from '../model/selection.ts';
import type { SourceTool } from '../model/source.ts';
import { labelOf } from './spelling.ts';

export interface Override {
  readonly primitive: Primitive;
  readonly at: Place | undefined;
}

/** The tools of one source, by the two ways in which overrides refer to them. */
const indexOf = memoize((tools: readonly SourceTool[]) => ({
  byName: Map.groupBy(
    tools.filter(({ original }) => original !== undefined),
    ({ original }) => original!,
  ),
  byLabel: new Map(tools.map((tool) => [labelOf(tool), tool])),
}));

/** How an override selects this tool and no other. */
export function selectorOf(tool: SourceTool, tools: readonly SourceTool[]): Primitive['source'] {
  const { original, route } = tool;
  if (!route) return { tool: original };
  const isUnique = original !== undefined && indexOf(tools).byName.get(original)?.length === 1;
  return isUnique ? { operationId: original } : { method: route.method, path: route.path };
}

export const hasAllowList = ({ primitives }: Selection): boolean =>
  primitives.some(({ allow }) => allow === true);

// Suggestions cost a pass over every name, so a file with thousands of stale entries gets only a few.
const MAX_SUGGESTIONS = 20;

/** Pairs each entry of `primitives` with its tool. */
export function matchOverrides(
  tools: readonly SourceTool[],
  selection: Selection,
  diagnostics: Diagnostic[],
): Map<SourceTool, Override> {
  const overrides = new Map<SourceTool, Override>();
  const isClosed = hasAllowList(selection);
  let suggestions = 0;
  selection.primitives.forEach((primitive, position) => {
    const { byName, byLabel } = indexOf(tools);
    const at = selection.primitivesAt && within(selection.primitivesAt, position);
    const report = (
      code: Diagnostic['code'],
      message: string,
      hint: string,
      rest?: Partial<Diagnostic>,
    ): void => {
      diagnostics.push({ severity: 'error', code, message, hint, at, ...rest });
    };
    const { operationId, tool: toolName, method, path } = primitive.source;
    const name = operationId ?? toolName;
    const key = name ?? `${method} ${path}`;
    const holders = name === undefined ? [byLabel.get(key)] : (byName.get(name) ?? []);
    const [tool] = holders;

    if (!tool) {
      const guess =
        suggestions++ < MAX_SUGGESTIONS
          ? didYouMean(key, (name === undefined ? byLabel : byName).keys())
          : '';
      const hides = primitive.allow === false && !isClosed;
      const hint = hides
        ? 'It was hidden and may be back under another name. Point the entry at that, or remove it.'
        : 'Correct the entry, or remove it.';
      return report(
        'stale-override',
        `no ${toolName === undefined ? 'operation' : 'tool'} matches ${quote(key)}.${guess}`,
        hint,
        { tolerated: !hides },
      );
    }
    const selector = selectorOf(tool, tools);
    const instead = `Write source: ${JSON.stringify(selector)}.`;
    if ((toolName === undefined) !== (tool.route !== undefined)) {
      return report(
        'invalid-override',
        tool.route ? 'source.tool is for MCP servers.' : 'source.operationId is for REST APIs.',
        instead,
      );
    }
    if (name === undefined && selector.operationId !== undefined) {
      return report(
        'invalid-override',
        `${key} has the operationId ${JSON.stringify(selector.operationId)}: use source.operationId.`,
        instead,
      );
    }
    if (holders.length > 1) {
      const shared = `the operationId ${quote(key)} is shared by ${byName.get(key)!.slice(0, 5).map(labelOf).join(' and ')}`;
      if (primitive.allow !== undefined)
        return report(
          'shared-operation-id',
          `${shared}, so it cannot carry allow.`,
          `Select by method and path. ${instead}`,
        );
      report(
        'shared-operation-id',
        `${shared}. This entry selects ${labelOf(tool)}.`,
        'Select any other by method and path.',
        { severity: 'warning' },
      );
    }
    if (overrides.has(tool))
      return report('invalid-override', `two entries select ${labelOf(tool)}.`, 'Merge them into one.');
    overrides.set(tool, { primitive, at });
  });
  return overrides;
}
