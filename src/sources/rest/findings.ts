import type { Diagnostic } from '../../model/diagnostic.ts';
import { loadError, within } from '../../model/diagnostic.ts';
import { didYouMean } from '../../model/nearest.ts';
import type { Operation } from '../../openapi/model.ts';
import { readOperations } from '../../openapi/operations.ts';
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

function groupBy(
  operations: readonly Operation[],
  keysOf: (operation: Operation) => readonly string[],
): [string, Operation[]][] {
  const groups = new Map<string, Operation[]>();
  for (const operation of operations) {
    for (const key of keysOf(operation)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)!.push(operation);
    }
  }
  return [...groups];
}

function strayFixed({ upstream, config }: Api, operations: readonly Operation[]): Diagnostic[] {
  if (upstream.fixed.size === 0) return [];
  const slots = operations.flatMap(slotsOf);
  const used = new Set(slots.map((slot) => fixedNameOf(upstream, slot)));
  return [...upstream.fixed.keys()]
    .filter((name) => !used.has(name))
    .map((name) => ({
      severity: 'warning',
      code: 'invalid-setting',
      message: `fixed sets "${name}", which no operation of the source "${config.id}" takes, so it is never sent`,
      hint:
        didYouMean(name, new Set(slots.map((slot) => slot.name))).trim() ||
        'For a header that the document does not declare, use headers.',
      at: config.at && within(config.at, 'fixed', name),
    }));
}

/** What the user should know about a source that works, at least in part. */
export function findingsOf(api: Api, file: string): Diagnostic[] {
  const { config, document, keyring, hasCredentials } = api;
  const { operations, skipped } = readOperations(document);
  const warn = (code: Diagnostic['code'], message: string, hint: string): Diagnostic => ({
    severity: 'warning',
    code,
    message,
    hint,
    at: config.at ?? { file },
  });
  const foreignOrigin = (operation: Operation): string[] => {
    const base = api.baseOf(operation);
    return base && !base.isTrusted ? [base.url.origin] : [];
  };
  const serverless = operations.filter((operation) => !api.baseOf(operation));

  return [
    ...skipped.map(({ subject, keys, reason }): Diagnostic => ({
      severity: 'warning',
      code: 'skipped-operation',
      message: `${subject} is skipped: ${reason}`,
      subject,
      at: { file, path: keys },
    })),
    ...(serverless.length > 0
      ? [
          warn(
            'missing-base-url',
            `the document gives no server URL for ${counted(serverless)}, so baseUrl is needed`,
            'Set baseUrl, or pass --base-url.',
          ),
        ]
      : []),
    ...groupBy(hasCredentials ? operations : [], foreignOrigin).map(([origin, group]) =>
      warn(
        'foreign-origin',
        `no credential or configured header is sent to ${origin}, the server of ${counted(group)}`,
        'If it should get them, list it under credentialOrigins.',
      ),
    ),
    ...groupBy(operations, (operation) => keyring.lacking(operation)).map(([name, group]) => {
      const scheme = schemesOf(document).get(name)!;
      const flag =
        scheme.in === 'header'
          ? `, or pass --header "${scheme.name}: ${scheme.kind === 'basic' ? 'Basic ' : scheme.prefix ? `${scheme.prefix} ` : ''}…"`
          : '';
      return warn(
        'missing-credential',
        `nothing supplies the credential "${name}" for ${counted(group)}`,
        `Set auth.${scheme.kind} in pegboard.yaml${flag}.`,
      );
    }),
    ...strayFixed(api, operations),
  ];
}
