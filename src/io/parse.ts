import type * as Yaml from 'js-yaml';
import type * as Jsonc from 'jsonc-parser';
import type * as SlowYaml from 'yaml';
import { LoadError, loadError, messageOf } from '../model/diagnostic.ts';
import type { Json } from '../model/json.ts';
import { MAX_ALIAS_NODES, MAX_DEPTH } from '../model/limits.ts';
import { integerOf, isTooDeep, parseJson } from './json.ts';
import { lazy, once } from './lazy.ts';

const yaml = lazy<typeof Yaml>('js-yaml');
const slowYaml = lazy<typeof SlowYaml>('yaml');
const jsonc = lazy<typeof Jsonc>('jsonc-parser');

/** YAML 1.2 with merge keys, in which an integer keeps its digits. */
const schema = once(() => {
  const { CORE_SCHEMA, intCoreTag, mergeTag } = yaml();
  const exactInteger: Yaml.ScalarTagDefinition<number | bigint> = {
    ...intCoreTag,
    resolve: (source, ...rest) =>
      /^[-+]?\d{16,300}$/.test(source) ? integerOf(source) : intCoreTag.resolve(source, ...rest),
  };
  return CORE_SCHEMA.withTags(mergeTag, exactInteger);
});

const tooDeep = (file: string): LoadError =>
  loadError('too-large', `the file nests deeper than ${MAX_DEPTH} levels`, { at: { file } });

/** Refuses aliases that form a cycle or that multiply the file, without expanding them. */
function checkAliases(root: Json, file: string): void {
  const sizes = new Map<object, number>();
  let added = 0;
  function sizeOf(value: Json | undefined): number {
    if (typeof value !== 'object' || value === null) return 1;
    const known = sizes.get(value);
    if (known === 0)
      throw loadError('invalid-syntax', 'a YAML alias refers to a value that holds it', {
        at: { file },
        hint: 'Use $ref for recursion.',
      });
    if (known !== undefined && (added += known) > MAX_ALIAS_NODES) {
      throw loadError('too-large', `YAML aliases expand to more than ${MAX_ALIAS_NODES} values`, {
        at: { file },
        hint: 'Use $ref for what is repeated.',
      });
    }
    if (known !== undefined) return known;
    sizes.set(value, 0);
    const size = Object.values<Json | undefined>(value as Record<string, Json>).reduce<number>(
      (sum, child) => sum + sizeOf(child),
      1,
    );
    sizes.set(value, size);
    return size;
  }
  sizeOf(root);
}

/** js-yaml alone refuses a closing bracket that stands under its key. The other parser is six times slower. */
function parseOutdented(text: string): Json | undefined {
  const document = slowYaml().parseDocument(text, { merge: true, intAsBigInt: true, logLevel: 'silent' });
  if (document.errors.length > 0) return undefined;
  const reviver = (_: unknown, value: unknown): unknown =>
    typeof value === 'bigint' ? integerOf(String(value)) : value;
  return document.toJS({ reviver }) as Json;
}

function loadYaml(text: string, file: string): Json {
  try {
    return yaml().load(text, { schema: schema(), maxDepth: MAX_DEPTH + 2 }) as Json;
  } catch (error) {
    if (!(error instanceof yaml().YAMLException)) throw error;
    const value = error.reason === 'deficient indentation' ? parseOutdented(text) : undefined;
    if (value !== undefined) return value;
    throw loadError('invalid-syntax', `the YAML is broken: ${error.reason}`, {
      at: { file, line: error.mark && error.mark.line + 1 },
    });
  }
}

function parseYaml(text: string, file: string): Json {
  const value = loadYaml(text, file);
  checkAliases(value, file);
  return value;
}

/** Leaves out comments and trailing commas, so that one parser reads all JSON. */
function strictly(text: string): string {
  const scanner = jsonc().createScanner(text, true);
  const tokens: string[] = [];
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const token = text.slice(scanner.getTokenOffset(), scanner.getPosition());
    if ((token === '}' || token === ']') && tokens.at(-1) === ',') tokens.pop();
    tokens.push(token);
  }
  return tokens.join('');
}

/** JSON as editors save it, with comments and trailing commas. */
function parseLooseJson(text: string, file: string): Json {
  const errors: Jsonc.ParseError[] = [];
  jsonc().parse(text, errors, { allowTrailingComma: true });
  if (!errors[0]) return parseJson(strictly(text));
  const reason = jsonc()
    .printParseErrorCode(errors[0].error)
    .replaceAll(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  throw loadError('invalid-syntax', `the JSON is broken: ${reason}`, {
    at: { file, line: text.slice(0, errors[0].offset).split('\n').length },
  });
}

function parseAny(text: string, file: string): Json {
  if (!/^\s*(?:[{[]|\/[/*])/.test(text)) return parseYaml(text, file);
  try {
    return parseJson(text);
  } catch {
    return /\.ya?ml$/i.test(file) ? parseYaml(text, file) : parseLooseJson(text, file);
  }
}

/** Reads JSON or YAML, told apart by the content. Throws a LoadError that names the file and the line. */
export function parseData(text: string, file: string): Json {
  if (/^\s*<(?:!doctype html|html|head|body)/i.test(text)) {
    throw loadError('unknown-input', 'this is an HTML page, not JSON or YAML', {
      at: { file },
      hint: 'Give the raw document that the page shows, often /openapi.json.',
    });
  }
  if (/^\s*```/.test(text))
    throw loadError('invalid-syntax', 'the text is inside a Markdown code fence', {
      at: { file },
      hint: 'Delete the lines with ```.',
    });
  try {
    const value = parseAny(text, file);
    if (isTooDeep(value)) throw tooDeep(file);
    return value;
  } catch (error) {
    if (error instanceof LoadError) throw error;
    throw error instanceof RangeError
      ? tooDeep(file)
      : loadError('invalid-syntax', messageOf(error), { at: { file } });
  }
}
