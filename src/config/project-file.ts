import { dirname, resolve } from 'node:path';
import type * as z from 'zod';
import { memoize } from '../io/lazy.ts';
import type { Guard } from '../model/access.ts';
import { type Place, within } from '../model/diagnostic.ts';
import { asList, asObject, asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import { quote } from '../model/quote.ts';
import { type CatalogSettings, DEFAULT_SETTINGS } from '../model/selection.ts';
import { readServer } from './entries/client-file.ts';
import { skippingSelf } from './entries/self-entry.ts';
import { type OpenSource, readEntry } from './entries/source-entry.ts';
import type { Files, InputFile } from './files.ts';
import type { GatewayOptions } from './options.ts';
import { error } from './outcome.ts';
import { entriesAsWritten } from './places/key-order.ts';
import { DEFAULT_GLOBALS, type Globals, type Plan, type Project } from './project.ts';
import { optionsOutline, outline, proxy } from './schema/project.ts';
import { mapOf } from './schema/values.ts';
import { validateFilled } from './variables.ts';

interface Origin {
  at: Place;
  folder: string;
  /** Absent for the library's options. */
  text?: string;
}

const defined = <T extends object>(object: T): Partial<T> =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as Partial<T>;

function settingsOf(defaults: CatalogSettings, given: Partial<CatalogSettings>): CatalogSettings {
  const own = Object.entries(defined(given)).filter(([key]) => key in defaults);
  return { ...defaults, ...Object.fromEntries(own) };
}

function globalsOf(given: z.output<typeof outline>, { at, folder }: Origin): Globals {
  const { tls, ...server } = given.server ?? {};
  return {
    settings: settingsOf(DEFAULT_SETTINGS, given),
    access: given.auth ?? {},
    server: {
      ...DEFAULT_GLOBALS.server,
      ...defined(server),
      ...(tls && { tls: { cert: resolve(folder, tls.cert), key: resolve(folder, tls.key) } }),
    },
    keys: (given.keys ?? []).map((value, index) => ({ value, at: within(at, 'keys', index) })),
    policies: [...mapOf(given.policies)].map(([id, policy]) => ({
      value: { id, ...policy },
      at: within(at, 'policies', id),
    })),
    adminSecret: given.admin?.secret,
    redis: given.redis || undefined,
  };
}

function readProxy(id: string, data: unknown, { at, folder }: Origin, globals: Globals): Plan {
  const { value: given, diagnostics } = validateFilled(proxy, data, at, folder);
  const sources =
    given?.sources ?? asList(asObject(data as Json).sources).flatMap((name) => asText(name) ?? []);
  const refuse = (message: string, place: Place): Plan => ({
    id,
    at,
    sources,
    diagnostics: [...diagnostics, error('invalid-setting', message, place)],
  });
  if (!/^\w[\w.-]*$/.test(id))
    return refuse(`the proxy id ${quote(id)} must be made of A-Z, a-z, 0-9, _, . and -`, at);
  if (!given) return { id, at, sources, diagnostics };
  const access = given.auth ?? globals.access;
  const guards = [...mapOf(given.scopes)].map(([name, scopes]): Guard => ({
    kind: 'tools',
    name,
    scopes: [scopes],
  }));
  if (guards.length > 0 && !access.jwt)
    return refuse('`scopes` needs `auth` with `jwt`', within(at, 'scopes'));
  const settings = settingsOf(globals.settings, given);
  return {
    id,
    at,
    sources,
    diagnostics,
    value: { settings, access: guards.length > 0 ? { ...access, guards } : access },
  };
}

function readProject(
  data: JsonObject,
  schema: z.ZodType<z.output<typeof outline>>,
  origin: Origin,
): (files: Files) => Project {
  const { at, folder, text } = origin;
  const entriesOf = (key: string) => entriesAsWritten(asObject(data[key]), text, [key]);
  const emptied = ['sources', 'mcpServers', 'proxies']
    .filter((key) => isObject(data[key]))
    .map((key) => [key, {}]);
  const { value: given, diagnostics } = validateFilled(
    schema,
    { ...data, ...Object.fromEntries(emptied) },
    at,
    folder,
  );
  const globals = given && globalsOf(given, origin);

  const readAll = (key: string, read: typeof readEntry): [string, OpenSource][] =>
    entriesOf(key).map(([id, entry]) => [
      id,
      skippingSelf(read(entry, { id, at: within(at, key, id), folder })),
    ]);
  const own = readAll('sources', readEntry);
  const servers = text === undefined ? readAll('mcpServers', readServer) : [];
  const repeated = servers
    .filter(([id]) => Object.hasOwn(asObject(data.sources), id))
    .map(([id]) =>
      error('duplicate-id', `${quote(id)} is in both sources and mcpServers`, within(at, 'mcpServers', id)),
    );

  const plans = isObject(data.proxies)
    ? entriesOf('proxies').map(([id, entry]) =>
        readProxy(id, entry, { folder, at: within(at, 'proxies', id) }, globals ?? DEFAULT_GLOBALS),
      )
    : undefined;
  return (files) => ({
    value: repeated.length > 0 ? undefined : globals,
    diagnostics: [...diagnostics, ...repeated],
    sources: [...own, ...servers].map(([id, open]) => ({ id, ...open(files) })),
    plans,
  });
}

const fromFile = memoize((file: InputFile) =>
  readProject(asObject(file.data().value), outline, {
    at: { file: file.path },
    folder: dirname(file.path),
    text: file.text,
  }),
);

const fromOptions = memoize((options: GatewayOptions) =>
  readProject(options as JsonObject, optionsOutline, { at: { file: 'options' }, folder: process.cwd() }),
);

export const readProjectFile = (file: InputFile, files: Files): Project => fromFile(file)(files);
export const readOptions = (options: GatewayOptions, files: Files): Project => fromOptions(options)(files);
