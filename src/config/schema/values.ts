import * as z from 'zod';
import { compileLinear } from '../../io/linear-pattern.ts';
import { HEADER_VALUE, HTTP_TOKEN } from '../../model/http.ts';
import { urlFault } from '../addresses.ts';

export const name = z.string().min(1);
export const names = z.array(name);
export const url = z.string().superRefine((text, context) => {
  const message = urlFault(text);
  if (message) context.addIssue({ code: 'custom', message });
});

// A variable is always text, so numbers and flags may be written as text.
const numeric = (schema: z.ZodNumber) =>
  z.preprocess(
    (value) => (typeof value === 'string' && /^\+?\d*\.?\d+(?:e\d+)?$/.test(value) ? Number(value) : value),
    schema,
  );
export const flag = z.preprocess(
  (value) => (value === 'true' || value === 'false' ? value === 'true' : value),
  z.boolean(),
);
export const whole = (min: number, max = Number.MAX_SAFE_INTEGER) => numeric(z.int().min(min).max(max));
export const period = numeric(z.number().positive());
/** A timer holds 2^31 milliseconds. */
export const MAX_SECONDS = 2_147_483;
export const seconds = numeric(z.number().positive().max(MAX_SECONDS));

export const scalar = z
  .union([z.string(), z.number(), z.boolean()], 'must be text')
  .transform(String)
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

export const headerName = z.string().regex(HTTP_TOKEN, 'is not a legal header name').toLowerCase();
/** Trimmed, since a secret that was read from a file often ends in a line break. */
export const headerValue = z.string().trim().regex(HEADER_VALUE, 'must be one line of Latin-1 text');

/** An origin, whatever path was written after it. */
export const origin = url.transform((text) => new URL(text).origin);

export const pattern = z
  .string()
  .refine(
    (text) => /^[\w/:-]*$/.test(text) || compileLinear(text, 're2'),
    'is not a regular expression in RE2 syntax; for "any text" write .*',
  );

export const mapOf = <T>(record: Readonly<Record<string, T>> | null | undefined): Map<string, T> =>
  new Map(Object.entries(record ?? {}));
