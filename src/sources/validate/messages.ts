import type { ErrorObject } from 'ajv';
import { stringifyJson } from '../../io/json.ts';
import { asList, asObject, type Json, type JsonObject } from '../../model/json.ts';
import { didYouMean } from '../../model/nearest.ts';
import { quote } from '../../model/quote.ts';

const MAX_LISTED = 20;
const MAX_ALTERNATIVES = 4;

export function listOf(values: readonly Json[]): string {
  const more = values.length > MAX_LISTED ? ` and ${values.length - MAX_LISTED} more` : '';
  return (
    values
      .slice(0, MAX_LISTED)
      .map((value) => stringifyJson(value))
      .join(', ') + more
  );
}

const withArticle = (type: string): string =>
  type === 'null' ? type : `${/^[aio]/.test(type) ? 'an' : 'a'} ${type}`;
const typeOf = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;

const COMPARISONS = new Map([
  ['minimum', 'at least'],
  ['maximum', 'at most'],
  ['exclusiveMinimum', 'greater than'],
  ['exclusiveMaximum', 'less than'],
  ['multipleOf', 'a multiple of'],
  ['const', 'exactly'],
]);

function demandOf({ keyword, schema, data, message }: ErrorObject): string {
  const wanted = schema as Json;
  if (COMPARISONS.has(keyword)) return `must be ${COMPARISONS.get(keyword)} ${stringifyJson(wanted)}`;
  if (keyword === 'enum') return `must be one of ${listOf(asList(wanted))}`;
  if (keyword === 'uniqueItems') return 'must not hold the same item twice';
  if (keyword === 'oneOf') return 'must fit only one of its alternatives';
  if (keyword === 'not') return `must not fit ${stringifyJson(wanted).slice(0, 200)}`;
  if (keyword !== 'type') return message?.replace('NOT', 'not') ?? 'is not valid';
  const types = [schema as string | string[]].flat().map(withArticle).join(' or ');
  return `must be ${types}, not ${typeof data === 'number' ? data : withArticle(typeOf(data))}`;
}

function describe(error: ErrorObject, root: string): string {
  const { missingProperty, additionalProperty } = error.params as Record<string, string | undefined>;
  const keys = error.instancePath
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  const last = missingProperty ?? additionalProperty;
  if (last !== undefined) keys.push(last);
  const path = keys.reduce(
    (to, key) => (/^\d+$/.test(key) ? `${to}[${key}]` : to ? `${to}.${key}` : key),
    root,
  );
  const subject = path ? quote(path) : 'The input';
  if (missingProperty !== undefined) return `${subject} is required.`;
  if (additionalProperty === undefined) return `${subject} ${demandOf(error)}.`;
  const known = Object.keys(asObject((error.parentSchema as JsonObject).properties));
  return `${subject} is not a known field.${didYouMean(additionalProperty, known)}`;
}

/** Ajv stops at the first fault, so several errors are the reasons why each branch of a union failed. */
export function explain(errors: readonly ErrorObject[], root: string): string {
  const ambiguity = errors.find(({ params }) => params.passingSchemas);
  const causes = ambiguity
    ? [ambiguity]
    : errors.filter(({ keyword }) => !/^(?:anyOf|oneOf|if|propertyNames)$/.test(keyword));
  const depth = ({ instancePath }: ErrorObject): number => instancePath.split('/').length;
  const nearest = causes.slice(0, 100).sort((a, b) => depth(b) - depth(a));
  const [first, ...others] = new Set(nearest.map((error) => describe(error, root)));
  return [first, ...others.slice(0, MAX_ALTERNATIVES - 1)].join(' Or else: ');
}
