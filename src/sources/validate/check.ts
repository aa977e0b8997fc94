import type { Ajv2020, ValidateFunction } from 'ajv/dist/2020.js';
import type { DataValidationCxt } from 'ajv/dist/types/index.js';
import { stringifyJson } from '../../io/json.ts';
import { lazy, once } from '../../io/lazy.ts';
import { compileLinear } from '../../io/linear-pattern.ts';
import { asList, asObject, isObject, type JsonObject } from '../../model/json.ts';
import { didYouMean } from '../../model/nearest.ts';
import { quote } from '../../model/quote.ts';
import { EXACT_KEYWORDS, withoutBigints } from './keywords.ts';
import { explain, listOf } from './messages.ts';

const ajv = lazy<{ Ajv2020: typeof Ajv2020 }>('ajv/dist/2020.js');

const MAX_PROBLEMS = 10;
/** Recursive unions can take time that doubles with each level of a value. */
const MAX_STEPS = 200_000;
const STEP = 'x-step';
/** With `$async`, Ajv would answer with a promise, which is always truthy. */
const IGNORED_AT_ROOT = new Set(['$schema', '$id', '$async']);
const REFERS_TO_ROOT = /"\$ref":"#(?!\/(?:\$defs|definitions)\/)/;
/** The root keywords that need no compiled check of the whole. */
const SIMPLE_ROOT =
  /^(?:type|properties|required|additionalProperties|\$defs|definitions|title|description)$/;

/** In JavaScript, `\s` takes in the spaces of Unicode too. */
const withUnicodeSpaces = (pattern: string): string =>
  pattern.replaceAll(/\[(?:\\.|[^\\\]])*\]|\\./gs, (part) =>
    (part === '\\s' ? '[\\s]' : part).replaceAll(/\\./gs, (escape) =>
      escape === '\\s' ? '\\s\\p{Z}' : escape,
    ),
  );

/** Matches in linear time. A pattern that needs backtracking, such as a look-around, is not enforced. */
function linearRegExp(pattern: string) {
  const compiled = once(() => compileLinear(withUnicodeSpaces(pattern), 'javascript'));
  return { test: (text: string) => compiled()?.matcher(text).find() ?? true, toString: () => pattern };
}

const pointerTo = (name: string): string =>
  `/properties/${encodeURIComponent(name.replaceAll('~', '~0').replaceAll('/', '~1'))}`;

/** Gives the way to compile the check of one property, or with no name, of all else. */
function createCompiler(schema: JsonObject, onStep: () => boolean): (name?: string) => ValidateFunction {
  // One instance for each tool, since an instance never lets go of what it has compiled.
  const instance = new (ajv().Ajv2020)({
    strict: false,
    strictNumbers: true,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    ownProperties: true,
    verbose: true,
    logger: false,
    code: { optimize: false, regExp: Object.assign(linearRegExp, { code: 're2' }) },
  });
  for (const keyword of EXACT_KEYWORDS) instance.removeKeyword(keyword.keyword as string).addKeyword(keyword);
  instance.removeKeyword('id').addKeyword({ keyword: STEP, before: '$ref', errors: false, validate: onStep });
  const counted = Object.entries(asObject(schema.$defs)).map(
    ([name, definition]) =>
      [name, isObject(definition) ? { ...definition, [STEP]: true } : definition] as const,
  );
  const $defs = Object.fromEntries(counted);
  if (REFERS_TO_ROOT.test(stringifyJson(schema))) {
    instance.addSchema({ ...schema, $defs }, 'tool');
    return (name) =>
      instance.getSchema(name === undefined ? 'tool' : `tool#${pointerTo(name)}`) as ValidateFunction;
  }
  // Ajv compiles a root before any part of it, but not what stands under a keyword that it does not know.
  const { properties, definitions, $defs: _, ...rest } = schema;
  const names = Object.fromEntries(Object.keys(asObject(properties)).map((name) => [name, true]));
  const whole = { ...rest, properties: names };
  instance.addSchema({ $defs, definitions, parts: { properties }, whole }, 'tool');
  return (name) =>
    instance.getSchema(
      name === undefined ? 'tool#/whole' : `tool#/parts${pointerTo(name)}`,
    ) as ValidateFunction;
}

/** Lists what keeps an object from fitting a schema. Each property's check is compiled when it is first given. */
export function createCheck(written: JsonObject): (value: JsonObject) => string[] {
  const schema = Object.fromEntries(Object.entries(written).filter(([key]) => !IGNORED_AT_ROOT.has(key)));
  const properties = new Map(Object.entries(asObject(schema.properties)));
  const required = asList(schema.required).filter((name) => typeof name === 'string');
  const others = schema.additionalProperties;
  const isClosed = others === false && !schema.patternProperties;
  const isSimple = !isObject(others) && Object.keys(schema).every((key) => SIMPLE_ROOT.test(key));
  const compiled = new Map<string | undefined, ValidateFunction>();
  let steps = 0;
  const compiler = once(() =>
    createCompiler(schema, () => {
      if (++steps > MAX_STEPS) throw new RangeError('too many steps');
      return true;
    }),
  );

  /** Checks one property, or with no name, the whole. */
  function problemOf(value: JsonObject, name?: string): string | undefined {
    let validate = compiled.get(name);

    const at = {
      instancePath: '',
      parentData: value,
      parentDataProperty: name,
      rootData: value,
      dynamicAnchors: {},
    };
    try {
      if (!validate) compiled.set(name, (validate = compiler()(name)));
      if (name === undefined ? validate(value) : validate(value[name], at as DataValidationCxt))
        return undefined;
      return explain(validate.errors!, name ?? '');
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      return `${name === undefined ? 'The input' : quote(name)} is too large or too deeply nested to be checked.`;
    } finally {
      if (validate) validate.errors = null;
    }
  }

  function unknown(name: string): string {
    const known = [...properties.keys()];
    const choice = known.length > 0 ? ` The known ones are ${listOf(known)}.` : ' This tool takes none.';
    return `${quote(name)} is not a known argument.${didYouMean(name, known) || choice}`;
  }

  return (given) => {
    const value = withoutBigints(given) as JsonObject;
    const problems: string[] = [];
    steps = 0;
    for (const name of Object.keys(value)) {
      if (value[name] === undefined) continue;
      const problem = properties.has(name) ? problemOf(value, name) : isClosed ? unknown(name) : undefined;
      if (problem !== undefined && problems.push(problem) === MAX_PROBLEMS) return problems;
    }
    for (const name of required) {
      if (value[name] === undefined || !Object.hasOwn(value, name))
        problems.push(`${quote(name)} is required.`);
    }
    const rest = isSimple || problems.length > 0 ? undefined : problemOf(value);
    return rest === undefined ? problems.slice(0, MAX_PROBLEMS) : [rest];
  };
}

export const invalidArguments = (problems: readonly string[]): string =>
  `Invalid arguments:${problems.length === 1 ? ' ' : '\n- '}${problems.join('\n- ')}`;

/** Checks a tool's arguments. It gives a message from which a model can correct itself, or nothing. */
export function createValidator(schema: JsonObject): (args: JsonObject) => string | undefined {
  const check = createCheck(schema);
  return (args) => {
    const problems = check(args);
    return problems.length > 0 ? invalidArguments(problems) : undefined;
  };
}
