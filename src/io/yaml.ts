import type * as Yaml from 'js-yaml';
import type * as SlowYaml from 'yaml';
import { loadError } from '../model/diagnostic.ts';
import type { Json } from '../model/json.ts';
import { MAX_ALIAS_NODES, MAX_DEPTH } from '../model/limits.ts';
import { integerOf } from './json.ts';
import { lazy, once } from './lazy.ts';

const yaml = lazy<typeof Yaml>('js-yaml');
const slowYaml = lazy<typeof SlowYaml>('yaml');

/**
 * - `strict` is YAML 1.2 with merge keys, in which an integer keeps its digits.
 * - `lenient` also passes over unknown tags, and takes the last of two equal keys.
 * - `spelled` is strict, but a number that would be written back otherwise, such as 1.10 or 007, stays text.
 */
export type Dialect = 'strict' | 'lenient' | 'spelled';

/** A file's kind shows only in its content, so the dialect is chosen from a first, lenient reading. */
export type DialectOf = (data: Json) => Dialect;

type NumberTag = Yaml.ScalarTagDefinition<number | bigint | string>;

const isRespelled = (value: unknown, source: string | undefined): boolean =>
  (typeof value === 'number' || typeof value === 'bigint') && String(value) !== source;

const keepSpelling = (tag: NumberTag): NumberTag => ({
  ...tag,
  resolve(source, ...rest) {
    const value = tag.resolve(source, ...rest);
    return isRespelled(value, source) ? source : value;
  },
});

const schemas = once((): Record<Dialect, Yaml.Schema> => {
  const { CORE_SCHEMA, floatCoreTag, intCoreTag, mapTag, mergeTag, seqTag, strTag } = yaml();
  const exactInteger: NumberTag = {
    ...intCoreTag,
    resolve: (source, ...rest) =>
      /^[-+]?\d{16,300}$/.test(source) ? integerOf(source) : intCoreTag.resolve(source, ...rest),
  };
  const strict = CORE_SCHEMA.withTags(mergeTag, exactInteger);
  const anyTag = [strTag, seqTag, mapTag].map((tag) => ({ ...tag, tagName: '', matchByTagPrefix: true }));
  return {
    strict,
    lenient: strict.withTags(anyTag),
    spelled: strict.withTags([exactInteger, floatCoreTag].map(keepSpelling)),
  };
});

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

/** Events hold only offsets, so the C1 controls of garbled text can be hidden from the parser, which refuses them. */
export const eventsOf = (text: string): Yaml.Event[] =>
  yaml().parseEvents(text.replaceAll(/[\u007f-\u009f]/g, '_'), { maxDepth: MAX_DEPTH + 2 });

type Read = (dialect: Dialect) => Json;

function readerOf(source: string): Read {
  const events = eventsOf(source);
  return (dialect) => {
    const options = { source, schema: schemas()[dialect], json: dialect === 'lenient' };
    const documents = yaml().constructFromEvents(events, options);
    const [first = null, ...more] = documents.filter((document) => document !== null);
    if (more.length > 0)
      throw new Error('the file holds several YAML documents, parted by ---, and may hold only one');
    return first as Json;
  };
}

/** js-yaml alone refuses a closing bracket that stands under its key. The other parser is six times slower. */
function readOutdented(text: string, dialect: Dialect): Json | undefined {
  const { parseDocument, visit } = slowYaml();
  const document = parseDocument(text, {
    merge: true,
    intAsBigInt: true,
    resolveKnownTags: false,
    uniqueKeys: dialect !== 'lenient',
    logLevel: 'silent',
  });
  if (document.errors.length > 0) return undefined;
  visit(document, {
    Scalar(_, node) {
      if (dialect === 'spelled' && isRespelled(node.value, node.source)) node.value = node.source;
      else if (typeof node.value === 'bigint') node.value = integerOf(String(node.value));
    },
  });
  return document.toJS() as Json;
}

function eitherReaderOf(text: string): Read {
  try {
    return readerOf(text);
  } catch (error) {
    if (!(error instanceof yaml().YAMLException) || error.reason !== 'deficient indentation') throw error;
    return (dialect) => {
      const value = readOutdented(text, dialect);
      if (value === undefined) throw error;
      return value;
    };
  }
}

export function parseYaml(text: string, file: string, dialectOf: DialectOf): Json {
  try {
    const read = eitherReaderOf(text);
    const lenient = read('lenient');
    checkAliases(lenient, file);
    const dialect = dialectOf(lenient);
    return dialect === 'lenient' ? lenient : read(dialect);
  } catch (error) {
    if (!(error instanceof yaml().YAMLException)) throw error;
    throw loadError('invalid-syntax', `the YAML is broken: ${error.reason}`, {
      at: { file, line: error.mark && error.mark.line + 1 },
      hint: /(?::|^ *-?)\u00a0/m.test(text)
        ? 'The file has a no-break space (U+00A0) where YAML needs a plain one.'
        : undefined,
    });
  }
}
