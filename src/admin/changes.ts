import { GATEWAY, isDocument, MCP_SERVER } from '../config/kind.ts';
import { classify } from '../config/tyk/classify.ts';
import type { Config, Definition } from '../model/config.ts';
import { asList, asObject, type JsonObject } from '../model/json.ts';
import { quote } from '../model/quote.ts';
import { fileOf, KINDS, usersOf, type File } from './definitions.ts';
import { compacted, idIn, withId } from './documents.ts';
import { refuse } from './route.ts';
import { destinationsOf, restoreSecrets, sendsSecrets } from './secrets.ts';

export type DocumentKind = 'api' | 'proxy' | 'policy';

/** Where a definition is to be written, and what is there now. */
export interface Target {
  kind: DocumentKind;
  id: string;
  name: string;
  stored?: JsonObject;
}

const NEEDS = {
  api: 'An API is an OpenAPI or Swagger document that does not front an MCP server or another API.',
  proxy: `A proxy has ${GATEWAY}, with a remote MCP server or an adapter target as its upstream.url.`,
  policy: `A policy has access_rights, and no ${GATEWAY}.`,
};

/** A file's kind is told by its content, so a body could otherwise be saved as one kind and loaded as another. */
const isOfKind = ({ kind, name }: Target, data: JsonObject): boolean =>
  classify(data, name)?.kind === kind && (kind !== 'api' || isDocument(data));

/** A proxy's own credentials go wherever its API points. */
function checkMove(config: Config, { id, stored }: Target, data: JsonObject): void {
  if (!stored || destinationsOf(stored) === destinationsOf(data)) return;
  const holder = usersOf(config, id).find((proxy) => sendsSecrets(proxy.data));
  if (holder)
    refuse(
      400,
      `The proxy ${quote(holder.id)} holds secrets for this API's present origin. Take them out before the origin changes.`,
    );
}

const entriesIn = (proxy: JsonObject | undefined): JsonObject[] =>
  asList(asObject(proxy?.[MCP_SERVER]).primitives).map(asObject);
const hasAllowList = (proxy: JsonObject | undefined): boolean =>
  entriesIn(proxy).some(({ allow }) => allow === true);

/** The expanded shape of an allow-list that exposes nothing has no `allow: true`, and so would no longer be one. */
function checkAllowList(stored: JsonObject | undefined, body: JsonObject): void {
  if (hasAllowList(stored) && !hasAllowList(body) && entriesIn(body).some(({ inputSchema }) => inputSchema))
    refuse(
      400,
      'No entry has allow: true, so this would end the allow-list and expose whatever the API gains. If that is meant, save the compact shape.',
    );
}

/** Turns a request's body into what is stored. */
export function prepare(config: Config, target: Target, body: JsonObject): Definition & { file: File } {
  const { kind, id, name, stored } = target;
  if ((idIn(kind, body) ?? id) !== id)
    refuse(400, `The id in the body is not ${quote(id)}, as the address says. They must match.`);
  const data = restoreSecrets(withId(kind, kind === 'proxy' ? compacted(body) : body, id), stored);
  if (!isOfKind(target, data) || (kind === 'proxy' && !(GATEWAY in body)))
    refuse(400, `This is not a valid ${KINDS[kind].noun}. ${NEEDS[kind]}`);
  if (kind === 'api') checkMove(config, target, data);
  if (kind === 'proxy') checkAllowList(stored, body);
  return { kind, id, name, data, file: fileOf(name, data) };
}
