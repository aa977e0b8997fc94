import { type Diagnostic, type Place, within } from '../../model/diagnostic.ts';
import { asObject, isList, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { misplaced, strayExtensions } from '../document.ts';
import type { InputFile } from '../files.ts';
import { GATEWAY, MCP_SERVER } from '../kind.ts';
import { dotted, error, failed, MAX_FAULTS, type Outcome } from '../outcome.ts';
import { fromEnvironment, mapTexts } from '../variables.ts';
import { unsupported } from './settings.ts';

const OPEN_TO_STORED = 'PEGBOARD_SECRET_';

/** The places of the keys that `matches` picks, at any depth. */
function find(
  root: Json | undefined,
  at: Place,
  matches: (key: string, value: Json | undefined) => boolean,
): Place[] {
  const found: Place[] = [];
  const path: (string | number)[] = [];
  function visit(step: string | number, value: Json | undefined): void {
    path.push(step);
    if (typeof step === 'string' && matches(step, value)) found.push(within(at, ...path));
    else enter(value);
    path.pop();
  }
  function enter(value: Json | undefined): void {
    if (isList(value)) value.forEach((item, index) => visit(index, item));
    else if (isObject(value)) for (const key in value) visit(key, value[key]);
  }
  enter(root);
  return found;
}

const isExternal = (key: string, value: Json | undefined): boolean =>
  key === '$ref' && typeof value === 'string' && !value.startsWith('#');

/** What is wrong with a definition whatever its settings: extensions out of place, and references that it may not follow. */
export function checkOutline(file: InputFile, takesMcpServer: boolean): Diagnostic[] {
  const data = asObject(file.data().value);
  const at = { file: file.path };
  const external = file.confined ? find(data, at, isExternal) : [];
  return [
    ...strayExtensions(data, file.path, takesMcpServer ? [GATEWAY, MCP_SERVER] : [GATEWAY]),
    ...find(data[GATEWAY], within(at, GATEWAY), (key) => key === MCP_SERVER).map(misplaced),
    ...external.map((place) =>
      error(
        'unresolved-reference',
        'a stored definition may refer to nothing outside itself',
        place,
        'Bundle the document first.',
      ),
    ),
  ].slice(0, MAX_FAULTS);
}

/** The settings with each `env://NAME` filled in, less those under the `unread` keys. */
export function fillReferences(file: InputFile, unread: readonly string[]): Outcome<JsonObject> {
  const faults: Diagnostic[] = [];
  function fill(text: string, at: Place): string {
    const [, store, name = ''] = /^(env|vault|consul|secrets|file):\/\/(.*)$/s.exec(text) ?? [];
    if (!store) return text;
    if (store !== 'env') faults.push(unsupported(at, `, which reads from ${store}://`));
    else if (file.confined && !name.startsWith(OPEN_TO_STORED)) {
      const message = `${dotted(at)} may read only a variable whose name starts with ${OPEN_TO_STORED}`;
      faults.push(error('invalid-setting', message, at));
    } else {
      const value = fromEnvironment(name);
      if (value !== undefined) return value;
      faults.push(error('unset-variable', `${dotted(at)} needs the variable ${name}, which is not set`, at));
    }
    return text;
  }
  const written = Object.entries(asObject(asObject(file.data().value)[GATEWAY]));
  const read = Object.fromEntries(written.filter(([key]) => !unread.includes(key) && key !== MCP_SERVER));
  const isOff = (value: object): boolean => (value as JsonObject).enabled === false;
  const value = mapTexts(read, { file: file.path, path: [GATEWAY] }, fill, isOff) as JsonObject;
  return faults.length > 0 ? failed(...faults.slice(0, MAX_FAULTS)) : { value, diagnostics: [] };
}
