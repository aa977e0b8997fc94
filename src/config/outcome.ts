import { type Code, type Diagnostic, LoadError, type Place } from '../model/diagnostic.ts';

/** What an adapter makes of its input. With errors there is no value. */
export interface Outcome<T> {
  value?: T;
  diagnostics: readonly Diagnostic[];
}

/** The most that one check of one file reports. */
export const MAX_FAULTS = 2000;

const diagnostic =
  (severity: Diagnostic['severity']) =>
  (code: Code, message: string, at?: Place, hint?: string): Diagnostic => ({
    severity,
    code,
    message,
    ...(hint && { hint: hint.trim() }),
    ...(at && { at }),
  });

export const error = diagnostic('error');
export const warning = diagnostic('warning');
export const note = diagnostic('note');

export const failed = (...diagnostics: Diagnostic[]): Outcome<never> => ({ diagnostics });

export function attempt<T>(work: () => T): Outcome<T> {
  try {
    return { value: work(), diagnostics: [] };
  } catch (thrown) {
    if (thrown instanceof LoadError) return { diagnostics: thrown.diagnostics };
    throw thrown;
  }
}

export const forProxy = (proxy: string, diagnostics: readonly Diagnostic[]): Diagnostic[] =>
  diagnostics.map((each) => ({ ...each, proxy }));

/** A place's path as people write it: `sources.orders.primitives[2].name`. */
export const dotted = ({ path = [] }: Place): string =>
  path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`))
    .join('')
    .replace(/^\./, '');
