import type * as Jsonc from 'jsonc-parser';
import { LoadError, loadError, messageOf } from '../model/diagnostic.ts';
import type { Json } from '../model/json.ts';
import { MAX_DEPTH } from '../model/limits.ts';
import { isTooDeep, opensTooMany, parseJson } from './json.ts';
import { lazy } from './lazy.ts';
import { type DialectOf, parseYaml } from './yaml.ts';

const jsonc = lazy<typeof Jsonc>('jsonc-parser');

const tooDeep = (file: string): LoadError =>
  loadError('too-large', `the file nests deeper than ${MAX_DEPTH} levels`, { at: { file } });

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

/** Parsing more than this many, one inside the other, takes long and much memory. Few real files have them at all. */
const MANY_BRACKETS = 500_000;

function hasManyBrackets(text: string): boolean {
  let count = 0;
  for (const bracket of '[{') {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1))
      if (++count > MANY_BRACKETS) return true;
  }
  return false;
}

export const looksLikeJson = (text: string): boolean => /^\s*(?:[{[]|\/[/*])/.test(text);

function parseAny(text: string, file: string, dialectOf: DialectOf): Json {
  if (!looksLikeJson(text)) return parseYaml(text, file, dialectOf);
  if (hasManyBrackets(text) && opensTooMany(text)) throw tooDeep(file);
  try {
    return parseJson(text);
  } catch {
    return /\.ya?ml$/i.test(file) ? parseYaml(text, file, dialectOf) : parseLooseJson(text, file);
  }
}

/** Reads JSON or YAML, told apart by the content. Throws a LoadError that names the file and the line. */
export function parseData(text: string, file: string, dialectOf: DialectOf = () => 'strict'): Json {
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
    const value = parseAny(text, file, dialectOf);
    if (isTooDeep(value)) throw tooDeep(file);
    return value;
  } catch (error) {
    if (error instanceof LoadError) throw error;
    throw error instanceof RangeError
      ? tooDeep(file)
      : loadError('invalid-syntax', messageOf(error), { at: { file } });
  }
}

/** Reads an API document, or a file that one refers to. */
export const parseDocument = (text: string, file: string): Json => parseData(text, file, () => 'lenient');
