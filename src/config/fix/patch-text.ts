import { Document, isScalar, visit } from 'yaml';
import { asList, asObject, isList, isObject, type Json } from '../../model/json.ts';
import { parseSpans, type Span } from './syntax-tree.ts';

// Each text stays on one line, so that indenting the result cannot change it.
const ONE_LINE = { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true };

function blockYaml(value: Json): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      if (String(scalar.value).includes('\n')) scalar.type = 'QUOTE_DOUBLE';
    },
    Map(_, map) {
      map.flow = map !== document.contents && map.items.every((pair) => isScalar(pair.value));
    },
  });
  return document.toString(ONE_LINE).trimEnd();
}

const flowYaml = (value: Json): string =>
  new Document(value, { aliasDuplicateObjects: false, flow: true })
    .toString({ ...ONE_LINE, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' })
    .trimEnd();

/**
 * Edits a JSON or YAML text that holds `before` into one that holds `after`, and leaves every other byte as it is.
 * `after` may only change and add, and shares with `before` whatever it leaves alone.
 */
export function patchText(text: string, before: Json, after: Json): string {
  const { root, isJson } = parseSpans(text);
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0];
  const edits: [start: number, end: number, text: string][] = [];
  const insert = (at: number, added: string): void => void edits.push([at, at, added]);

  const lineUpTo = (offset: number): string => text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);
  const indentAt = (offset: number): string => /^[ \t]*/.exec(lineUpTo(offset))![0];
  const columnAt = (offset: number): string => ' '.repeat(lineUpTo(offset).length);
  const onNewLines = (lines: string, indent: string): string =>
    `\n${lines}`.replaceAll('\n', () => eol + indent);
  const inline = (value: Json): string => (isJson ? JSON.stringify(value) : flowYaml(value));
  const spread = (value: Json): string => (isJson ? JSON.stringify(value, null, unit) : flowYaml(value));

  /** The end of the line on which a value ends, past its comment. A block scalar takes in its own line break. */
  function lineEndOf({ end }: Span): number {
    const lineBreak = text.indexOf('\n', end - 1);
    return lineBreak === -1 ? text.length : lineBreak - (text[lineBreak - 1] === '\r' ? 1 : 0);
  }

  function addInBrackets(span: Span, added: [string, Json][]): void {
    const written = (render: typeof inline): string[] =>
      added.map(
        ([key, value]) => (span.kind === 'map' ? `${isJson ? inline(key) : key}: ` : '') + render(value),
      );
    const last = [...span.children.values()].at(-1);
    const tailStart = last?.end ?? span.start + 1;
    const tail = text.slice(tailStart, span.end - 1);
    const isOpen = tail.includes('\n');
    if (!isOpen && (last || !isJson || !unit))
      return insert(tailStart, (last ? ', ' : '') + written(inline).join(', '));
    const hasComma = tail.replaceAll(/\/\*.*?\*\/|(?:\/\/|#)[^\n]*/gs, '').includes(',');
    if (last && !hasComma) insert(last.end, ',');
    const indent = last ? indentAt(last.from) : indentAt(span.start) + (unit ?? '  ');
    const closing = isOpen ? '' : eol + indentAt(span.start);
    insert(
      tailStart + tail.trimEnd().length,
      onNewLines(written(spread).join(',\n'), indent) + (hasComma ? ',' : '') + closing,
    );
  }

  function replace(span: Span, value: Json, parent?: Span): void {
    const isScalarValue = typeof value !== 'object';
    if (!parent || parent.isFlow || parent.kind === 'list' || isScalarValue) {
      const gap = span.start === span.end && text[span.start - 1] === ':' ? ' ' : '';
      const written = isScalarValue && !isJson && !parent?.isFlow ? blockYaml(value) : inline(value);
      return void edits.push([
        span.start,
        span.end,
        gap + written + (span.start === span.end && text[span.end] === '#' ? ' ' : ''),
      ]);
    }
    if (span.start < span.end)
      edits.push([span.start - (text[span.start - 1] === ' ' ? 1 : 0), span.end, '']);
    insert(lineEndOf(span), onNewLines(blockYaml(value), `${columnAt(parent.start)}  `));
  }

  function patch(span: Span, old: Json | undefined, value: Json, parent?: Span): void {
    if (old === value) return;
    const kind = isList(value) ? 'list' : isObject(value) ? 'map' : 'scalar';
    const isEmptyInBlock = span.children.size === 0 && parent?.isFlow === false && span.end - span.start <= 3;
    if (kind === 'scalar' || kind !== span.kind || isEmptyInBlock) return replace(span, value, parent);
    const added: [string, Json][] = [];
    for (const [key, item] of Object.entries(value as Record<string, Json>)) {
      const oldItem = kind === 'list' ? asList(old)[Number(key)] : asObject(old)[key];
      const child = span.children.get(key);
      if (child) patch(child, oldItem, item, span);
      else if (item !== oldItem) added.push([key, item]);
    }
    if (added.length === 0) return;
    if (span.isFlow) return addInBrackets(span, added);
    const block = blockYaml(kind === 'list' ? added.map(([, item]) => item) : Object.fromEntries(added));
    insert(lineEndOf(span), onNewLines(block, columnAt(span.start)));
  }

  patch(root, before, after);
  let done = 0;
  const pieces = edits
    .sort((a, b) => a[0] - b[0])
    .map(([start, end, added]) => {
      const piece = text.slice(done, start) + added;
      done = end;
      return piece;
    });
  return pieces.join('') + text.slice(done);
}
