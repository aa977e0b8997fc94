import { buildCatalog } from '../../src/catalog/catalog.ts';
import { parseLock, writeLock, NO_RECORDS } from '../../src/catalog/lock.ts';
import { DEFAULT_SETTINGS } from '../../src/model/selection.ts';

// The catalog is a pure function, so these tests give it plain data.

export function toolOf(original, { route, inputs = [], text = '', tags = [] } = {}) {
  const [method, path] = route?.split(' ') ?? [];
  return {
    original,
    route: route && { method, path },
    tags,
    hints: { readOnlyHint: method === 'GET' },
    inputs: inputs.map((input) => ({
      in: input.split(':')[0],
      name: input.replace(/^\w+:|!$/g, ''),
      required: input.endsWith('!'),
    })),
    description: () => text,
    fingerprint: () => JSON.stringify([route ?? original, inputs, text]),
  };
}

export const operation = (route, id?, inputs = []) => toolOf(id, { route, inputs });

/** With no tools, the source is down. A string stands for an MCP tool of that name. */
export const sourceOf = (id, tools, selection = {}) => ({
  id,
  tools: tools?.map((tool) => (typeof tool === 'string' ? toolOf(tool) : tool)),
  selection: {
    naming: 'repairing',
    primitives: [],
    primitivesAt: { file: 'pegboard.yaml' },
    include: [],
    ...selection,
  },
});

export function catalogOf(sources, { records = new Map(), isFrozen = false, ...settings } = {}) {
  const catalog = buildCatalog(sources, { ...DEFAULT_SETTINGS, ...settings }, records, isFrozen);
  const exposed = catalog.entries.filter((entry) => entry.exposed);
  return {
    ...catalog,
    exposed,
    names: exposed.map(({ name }) => name),
    errors: catalog.diagnostics.filter(({ severity }) => severity === 'error'),
    /** The records as a later process would read them from the file. */
    saved: (renewal = 'record') =>
      parseLock(writeLock(new Map([['p', { ...NO_RECORDS, tools: catalog.records(renewal) }]])), 'lock').get(
        'p',
      ).tools,
  };
}
