import type { Primitive } from './selection.ts';

/** Every kind of fault that loading can find. docs/diagnostics.md explains each. */
export const CODES = [
  'unreadable-file',
  'invalid-syntax',
  'too-large',
  'unknown-input',
  'skipped-operation',
  'skipped-parameter',
  'no-operations',
  'unresolved-reference',
  'missing-base-url',
  'missing-credential',
  'foreign-origin',
  'unknown-key',
  'invalid-setting',
  'unset-variable',
  'unsupported-setting',
  'misplaced-extension',
  'unknown-api',
  'unused-api',
  'duplicate-id',
  'skipped-server',
  'source-down',
  'withheld-tool',
  'invalid-tool-name',
  'duplicate-tool-name',
  'duplicate-parameter',
  'unportable-name',
  'repaired-name',
  'invalid-override',
  'stale-override',
  'shared-operation-id',
  'cross-proxy-name',
  'large-catalog',
  'invalid-lock',
  'moved-name',
  'unreadable-store',
  'unwritable-store',
  'open-proxy',
  'cannot-listen',
] as const;

export type Code = (typeof CODES)[number];

/** A value in a file. The line is looked up from the path only when someone reads the diagnostic. */
export interface Place {
  file: string;
  path?: readonly (string | number)[];
  line?: number;
}

export interface Diagnostic {
  /** An error blocks its proxy, or everything if it names no proxy. */
  severity: 'error' | 'warning' | 'note';
  code: Code;
  /** What is wrong. */
  message: string;
  /** How to mend it. */
  hint?: string;
  at?: Place;
  proxy?: string;
  /** What it is about, such as `PUT /orders/{id}`. */
  subject?: string;
  /** The override that resolves it, and the `primitives` list that it belongs in, if the source has one. */
  fix?: { primitive: Primitive; list?: Place };
  /** An error that fails `check` and a save, but that a running gateway serves around. */
  tolerated?: boolean;
}

export const isError = ({ severity }: Diagnostic): boolean => severity === 'error';
export const isBlocking = (diagnostic: Diagnostic): boolean => isError(diagnostic) && !diagnostic.tolerated;

export const blocksEverything = (diagnostic: Diagnostic): boolean =>
  isBlocking(diagnostic) && diagnostic.proxy === undefined;

export const within = ({ file, path = [] }: Place, ...more: (string | number)[]): Place => ({
  file,
  path: [...path, ...more],
});

/** Inputs that cannot be used. `diagnostics` says what is wrong, where, and how to mend it. */
export class LoadError extends Error {
  override name = 'LoadError';
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    const errors = diagnostics.filter(isError);
    super(`${errors[0]?.message}${errors.length > 1 ? ` (and ${errors.length - 1} more)` : ''}`);
    this.diagnostics = diagnostics;
  }
}

export const loadError = (code: Code, message: string, rest?: Partial<Diagnostic>): LoadError =>
  new LoadError([{ severity: 'error', code, message, ...rest }]);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The diagnostics of a LoadError. Anything else is a defect of ours, and is thrown on. */
export function diagnosticsOf(error: unknown): readonly Diagnostic[] {
  if (error instanceof LoadError) return error.diagnostics;
  throw error;
}
