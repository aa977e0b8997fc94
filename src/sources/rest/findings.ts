import { type Code, type Diagnostic, loadError, within } from '../../model/diagnostic.ts';
import { didYouMean } from '../../model/nearest.ts';
import { innerFields } from '../../openapi/body.ts';
import type { Operation } from '../../openapi/model.ts';
import { readOperations, type Skipped } from '../../openapi/operations.ts';
import { schemesOf } from '../../openapi/security.ts';
import type { Api } from './api.ts';
import { secretsByScheme } from './keys.ts';
import { fixedNameOf, slotsOf } from './slots.ts';

/** Throws where the `auth` setting has no place in the document. */
export function checkAuth({ document, upstream: { auth }, config }: Api): void {
  const known = [...schemesOf(document).keys()];
  const at = config.at && within(config.at, 'auth');
  const stray = [...(auth?.schemes?.keys() ?? [])].find((name) => !known.includes(name));
  if (stray !== undefined) {
    const hint =
      didYouMean(stray, known).trim() || `It has ${known.map((name) => `"${name}"`).join(', ') || 'none'}.`;
    throw loadError(
      'invalid-setting',
      `the document of the source "${config.id}" has no security scheme "${stray}"`,
      { at, hint },
    );
  }
  if (auth?.apiKey && auth.apiKey.name === undefined && secretsByScheme(document, auth).size === 0) {
    throw loadError(
      'invalid-setting',
      `the document of the source "${config.id}" does not say where an apiKey goes`,
      {
        at,
        hint: 'Say so yourself, as in apiKey: { value: "${KEY}", in: header, name: X-Api-Key }.',
      },
    );
  }
}

function counted([first, ...others]: readonly Operation[]): string {
  const more = others.length === 1 ? ' and 1 more operation' : ` and ${others.length} more operations`;
  return `${first!.method} ${first!.path}${others.length > 0 ? more : ''}`;
}

/** The operations under each key that any of them has. */
function underEach(
  operations: readonly Operation[],
  keysOf: (operation: Operation) => readonly string[],
): [string, Operation[]][] {
  const pairs = operations.flatMap((operation) => keysOf(operation).map((key) => ({ key, operation })));
  return [...Map.groupBy(pairs, ({ key }) => key)].map(([key, own]) => [
    key,
    own.map(({ operation }) => operation),
  ]);
}

function strayFixed({ document, upstream, config }: Api, operations: readonly Operation[]): Diagnostic[] {
  if (upstream.fixed.size === 0) return [];
  const slots = operations.flatMap((operation) => [
    ...slotsOf(operation),
    ...innerFields(document, operation.body),
  ]);
  const used = new Set(slots.map((slot) => fixedNameOf(upstream, slot)));
  return [...upstream.fixed.keys()]
    .filter((name) => !used.has(name))
    .map((name) => ({
      severity: 'warning',
      code: 'invalid-setting',
      message: `fixed sets "${name}", which no operation of the source "${config.id}" takes, so it is never sent`,
      hint:
        didYouMean(name, new Set(slots.map((slot) => slot.name))).trim() ||
        'For a header that is no argument of a tool, use headers.',
      at: config.at && within(config.at, 'fixed', name),
    }));
}

const warn = ({ config, file }: Api, code: Code, message: string, hint: string): Diagnostic => ({
  severity: 'warning',
  code,
  message,
  hint,
  at: config.at ?? { file },
});

function noOperations(api: Api, operations: readonly Operation[]): Diagnostic[] {
  if (operations.length > 0) return [];
  const hint = 'Each tool comes from a method, such as get or post, under "paths".';
  return [
    warn(api, 'no-operations', `the document of the source "${api.config.id}" has no operations`, hint),
  ];
}

function missingBase(api: Api, operations: readonly Operation[]): Diagnostic[] {
  const serverless = operations.filter((operation) => !api.baseOf(operation));
  if (serverless.length === 0) return [];
  const message = `the document gives no server URL for ${counted(serverless)}, so baseUrl is needed`;
  return [warn(api, 'missing-base-url', message, 'Set baseUrl, or pass --base-url.')];
}

function foreignOrigins(api: Api, operations: readonly Operation[]): Diagnostic[] {
  if (!api.hasCredentials) return [];
  const groups = underEach(operations, (operation) => {
    const base = api.baseOf(operation);
    return base && !base.isTrusted ? [base.url.origin] : [];
  });
  return groups.map(([origin, group]) => {
    const message = `no credential or configured header is sent to ${origin}, the server of ${counted(group)}`;
    return warn(api, 'foreign-origin', message, 'If it should get them, list it under credentialOrigins.');
  });
}

function missingCredentials(api: Api, operations: readonly Operation[]): Diagnostic[] {
  return underEach(operations, (operation) => api.keyring.lacking(operation)).map(([schemeName, group]) => {
    const { kind, in: location, name, prefix } = schemesOf(api.document).get(schemeName)!;
    const flag = location === 'header' ? `; or pass --header "${name}: ${prefix ? `${prefix} ` : ''}…"` : '';
    const message = `nothing supplies the credential "${schemeName}" for ${counted(group)}`;
    return warn(
      api,
      'missing-credential',
      message,
      `Set auth.${kind} in pegboard.yaml, and any variable that it names${flag}.`,
    );
  });
}

/** What the user should know about a source that works, at least in part. */
export function findingsOf(api: Api): Diagnostic[] {
  const { operations, skipped, dropped } = readOperations(api.document);
  const about =
    (code: Code, verb: string) =>
    ({ subject, keys, reason }: Skipped): Diagnostic => ({
      severity: 'warning',
      code,
      message: `${subject} ${verb} ${reason}`,
      subject,
      at: { file: api.file, path: keys },
    });
  const skips = [
    ...skipped.map(about('skipped-operation', 'is skipped:')),
    ...dropped.map(about('skipped-parameter', 'goes without')),
  ];
  const checks = [noOperations, missingBase, foreignOrigins, missingCredentials, strayFixed];
  return [...skips, ...checks.flatMap((check) => check(api, operations))];
}
