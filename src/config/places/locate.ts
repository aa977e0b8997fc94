import { readText } from '../../io/read-text.ts';
import { isFile } from '../../io/stat.ts';
import type { Diagnostic, Place } from '../../model/diagnostic.ts';
import { attempt } from '../outcome.ts';
import { positionsOf } from './positions.ts';

function linesOf(text: string, places: readonly Place[]): [Place, number][] {
  const paths = places.map(({ path = [] }) => path);
  let line = 1;
  let lineEnd = text.indexOf('\n');
  return positionsOf(text, paths)
    .map((offset, index) => ({ offset, place: places[index]! }))
    .sort((a, b) => a.offset - b.offset)
    .map(({ offset, place }) => {
      for (; lineEnd !== -1 && lineEnd < offset; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
      return [place, line];
    });
}

/** Fills in `at.line`, reading each file once. A place in no file on disk stays as it is. */
export function locate(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const places = diagnostics.flatMap(({ at }) => (at?.path?.length && at.line === undefined ? [at] : []));
  const lines = new Map(
    [...Map.groupBy(places, ({ file }) => file)].flatMap(([file, inFile]) => {
      const text = isFile(file) ? attempt(() => readText(file)).value : undefined;
      return text === undefined ? [] : linesOf(text, inFile);
    }),
  );
  return diagnostics.map((each) =>
    each.at && lines.has(each.at) ? { ...each, at: { ...each.at, line: lines.get(each.at) } } : each,
  );
}
