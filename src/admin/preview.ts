import { randomBytes } from 'node:crypto';
import { GATEWAY, MCP_SERVER } from '../config/kind.ts';
import { primitives as primitivesSchema } from '../config/schema/primitives.ts';
import { validate } from '../config/schema/validate.ts';
import { withoutVariables } from '../config/variables.ts';
import { objections } from '../gateway/objections.ts';
import { ProxySnapshot } from '../gateway/snapshot.ts';
import { digest } from '../io/digest.ts';
import { canonicalJson, stringifyJson } from '../io/json.ts';
import { parseDocument } from '../io/parse.ts';
import type { Config, Definition } from '../model/config.ts';
import { isError, type Diagnostic } from '../model/diagnostic.ts';
import type { Gateway, Report, Snapshot } from '../model/gateway.ts';
import { asList, asObject, asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import { quote } from '../model/quote.ts';
import type { Primitive } from '../model/selection.ts';
import { prepare } from './changes.ts';
import { lookUp, nameForNew, toYaml, type File } from './definitions.ts';
import { asApi, idIn, sourceApi, summarize, withTarget } from './documents.ts';
import { refuse } from './route.ts';
import type { Preview } from './shapes.ts';
import { overridesOf, type Overrides } from './views.ts';

/** What a change would give. There is no snapshot where the definition cannot even be read. */
export interface Outcome extends Pick<Preview, 'ok' | 'api' | 'yaml'> {
  snapshot?: Snapshot;
  sources: readonly Overrides[];
  diagnostics: readonly Diagnostic[];
}

function unsavedApi(
  config: Config,
  proxy: string,
  { document, upstreamURL }: JsonObject,
): Definition & { file: File } {
  const parsed = asText(document)?.trim() ? parseDocument(asText(document)!, 'the document') : undefined;
  if (!isObject(parsed)) refuse(400, 'The document must be the text of an OpenAPI or Swagger document.');
  const body = asApi(parsed, asText(upstreamURL));
  const stem = `${proxy.slice(0, 90)}-api`;
  let id = stem;
  for (let count = 2; lookUp(config, 'api', id); count++) id = `${stem}-${count}`;
  id = idIn('api', body) ?? id;
  return prepare(config, { kind: 'api', id, name: nameForNew(config, 'api', id) }, body);
}

async function ofDefinition(
  gateway: Gateway,
  id: string,
  { proxy: body, source, api }: JsonObject,
): Promise<Outcome> {
  const before = gateway.report;
  const { config } = before;
  const stored = lookUp(config, 'proxy', id);
  const name = stored?.name ?? nameForNew(config, 'proxy', id);
  const unsaved = isObject(api) ? unsavedApi(config, id, api) : undefined;
  const target = unsaved ?? (typeof source === 'string' ? sourceApi(config, source) : undefined);
  const written = target ? withTarget(asObject(body), target) : asObject(body);
  const { file, data } = prepare(config, { kind: 'proxy', id, name, stored: stored?.data }, written);
  const changes = new Map([file, unsaved?.file ?? file].map((each) => [each.name, each.text]));

  const after = await gateway.preview(changes);
  const errors = objections(before, after, changes.keys());
  const snapshot = after.snapshots.get(id);
  const primitives = asList(asObject(data[MCP_SERVER]).primitives) as Primitive[];
  const at = {
    file: errors.find((each) => each.proxy === id)?.at?.file ?? name,
    path: [MCP_SERVER, 'primitives'],
  };
  return {
    ok: errors.length === 0,
    api: target && summarize(target),
    snapshot,
    sources: snapshot ? overridesOf(snapshot) : [{ id, primitives, at }],
    diagnostics: [...errors, ...after.diagnostics.filter((each) => each.proxy === id && !isError(each))],
  };
}

/** pegboard.yaml cannot go through a preview, which trusts nothing. Its sources are open already, so they are named anew. */
function ofOverrides(report: Report, id: string, given: readonly Json[]): Outcome {
  const current = report.snapshots.get(id);
  if (!(current instanceof ProxySnapshot)) return refuse(404, `There is no catalog ${quote(id)}.`);
  const written = new Map(given.map(asObject).map((each) => [each.id, each.primitives]));
  const faults: Diagnostic[] = [];
  const changed = new Map<string, { primitives: readonly Primitive[] }>();
  const shown: Overrides[] = [];
  const sources = current.config.sources.map((source) => {
    const at = { file: 'pegboard.yaml', path: ['sources', source.id, 'primitives'] };
    const list = written.get(source.id) ?? source.selection.primitives;
    const { value, diagnostics } = validate(primitivesSchema, list, at);
    const primitives = value ?? source.selection.primitives;
    if (canonicalJson(primitives) !== canonicalJson(source.selection.primitives))
      changed.set(source.id, { primitives });
    faults.push(...diagnostics);
    shown.push({ id: source.id, primitives: asList(list) as Primitive[], at });
    return { ...source, selection: { ...source.selection, primitives, primitivesAt: at } };
  });
  const snapshot = new ProxySnapshot({
    config: { ...current.config, sources },
    sources: current.sources,
    lock: current.lock,
    isFrozen: false,
  });
  const diagnostics = [...faults, ...snapshot.diagnostics];
  const yaml =
    changed.size > 0 ? toYaml(withoutVariables({ sources: Object.fromEntries(changed) })) : undefined;
  return { ok: !diagnostics.some(isError), yaml, snapshot, sources: shown, diagnostics };
}

/** The last outcome under each load. An editor asks about one draft many times, for one tool after another. */
const latest = new WeakMap<Report, { key: string; outcome: Promise<Outcome> }>();

export function preview(gateway: Gateway, { tools: _tools, ...request }: JsonObject): Promise<Outcome> {
  const { report } = gateway;
  const id = asText(request.id) ?? refuse(400, "id must be the proxy's id.");
  if (request.proxy === undefined) return Promise.resolve(ofOverrides(report, id, asList(request.overrides)));
  const key = digest(stringifyJson(request));
  if (latest.get(report)?.key === key) return latest.get(report)!.outcome;
  const outcome = ofDefinition(gateway, id, request);
  latest.set(report, { key, outcome });
  // A server that was down may be up at the next try.
  const isLasting = ({ snapshot }: Outcome) => snapshot !== undefined && snapshot.entries.length > 0;
  void outcome.then(isLasting, () => false).then((lasts) => lasts || latest.delete(report));
  return outcome;
}

/** What a proxy of this API would expose if it had no overrides. */
export function previewWhole(gateway: Gateway, api: string): Promise<Outcome> {
  const id = `preview-${randomBytes(6).toString('hex')}`;
  return ofDefinition(gateway, id, {
    source: api,
    proxy: { [GATEWAY]: { info: { state: { active: false } } } },
  });
}
