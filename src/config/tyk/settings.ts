import * as z from 'zod';
import type { Rate } from '../../model/access.ts';
import { type Diagnostic, type Place, within } from '../../model/diagnostic.ts';
import { isList, isObject, type Json } from '../../model/json.ts';
import { didYouMean } from '../../model/nearest.ts';
import { dotted, error, type Outcome } from '../outcome.ts';
import { closed, type OnUnknown, unknownKey, validate } from '../schema/validate.ts';

// Tyk's settings fail closed: the schemas name what is honoured or harmless, and whatever else is turned on is refused.

/** Whether a setting asks for anything. Tyk writes `enabled: false`, or an empty value, for one that does not. */
export function isOn(value: Json | undefined): boolean {
  if (isList(value)) return value.some(isOn);
  if (!isObject(value)) return Boolean(value);
  return value.enabled !== false && Object.values(value).some(isOn);
}

/** A group of settings. It drops the `ignored` ones, and unknown ones that are off. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape, ignored: readonly string[] = []) =>
  z.preprocess((value) => {
    if (!isObject(value)) return value;
    const matters = ([key, setting]: [string, Json | undefined]): boolean =>
      Object.hasOwn(shape, key) ? setting !== null : !ignored.includes(key) && isOn(setting);
    return Object.fromEntries(Object.entries(value).filter(matters));
  }, closed(shape));

/** A section with `enabled`, which is absent unless it is on. */
export const toggle = <Shape extends z.ZodRawShape>(shape: Shape, ignored?: readonly string[]) =>
  z
    .preprocess(
      (value) => (isObject(value) && !isOn(value) ? undefined : value),
      section({ enabled: z.boolean(), ...shape }, ignored).optional(),
    )
    .optional();

export const unsupported = (at: Place, detail = ''): Diagnostic =>
  error(
    'unsupported-setting',
    `Pegboard does not enforce ${dotted(at).replace('x-tyk-api-gateway.', '')}${detail}`,
    at,
    'Nothing is served with less protection than it asks for. Turn the setting off, or leave this one on Tyk.',
  );

const unknownSetting: OnUnknown = (key, known, at) =>
  didYouMean(key, known) && !LOOK_MISSPELT.has(key)
    ? unknownKey(key, known, at)
    : unsupported(within(at, key));

/** Real settings of Tyk's that are spelt much like honoured ones. */
const LOOK_MISSPELT = new Set([
  'transformResponseHeaders',
  'port',
  'proxy',
  'customKeyLifetime',
  'allowedSubjects',
  'hmac',
]);

export const validateSettings = <T>(schema: z.ZodType<T>, data: unknown, at: Place): Outcome<T> =>
  validate(schema, data, at, unknownSetting);

/** A value that Tyk has and that Pegboard can honour only as one of these. */
export const only = (...values: [string, ...string[]]) =>
  z.enum(['', ...values], `is not supported by Pegboard, except as ${values.join(' or ')}`).optional();

const UNITS = new Map([
  ['h', 3600],
  ['m', 60],
  ['s', 1],
  ['ms', 0.001],
]);
const NOT_A_DURATION = 'must be seconds, or a duration such as 1m30s';

const duration = z.union(
  [
    z.number().min(0),
    z
      .string()
      .regex(/^(?:\d+(?:\.\d+)?(?:h|ms|m|s))*$|^\d+$/, NOT_A_DURATION)
      .transform((text) =>
        [...text.matchAll(/([\d.]+)([a-z]*)/g)].reduce(
          (sum, [, count, unit]) => sum + Number(count) * (UNITS.get(unit!) ?? 1),
          0,
        ),
      ),
  ],
  NOT_A_DURATION,
);

/** Tyk reads a rate or a period of 0 as no limit. */
export const rateLimit = toggle({ rate: z.number().min(0), per: duration })
  .transform((limit): Rate | undefined =>
    limit?.rate && limit.per ? { rate: limit.rate, per: limit.per } : undefined,
  )
  .optional();

export const texts = z.array(z.string()).optional();

/** What only watches traffic, or has no effect on MCP, at the level of an operation or a primitive. */
export const HARMLESS = ['validateRequest', 'cache', 'trackEndpoint', 'doNotTrackEndpoint'];
