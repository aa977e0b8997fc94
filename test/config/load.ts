import { join } from 'node:path';
import { expect } from 'vitest';
import { createLoader } from '../../src/config/loader.ts';
import { folderWith } from '../support/cli.ts';

const ok = { responses: { 200: { description: 'OK' } } };

export const SHOP = {
  openapi: '3.0.3',
  info: { title: 'Shop', version: '1' },
  paths: { '/orders': { get: { operationId: 'listOrders', ...ok } } },
};

/** A Tyk API. `settings` are laid over its x-tyk-api-gateway. */
export const api = (settings = {}, document = {}) => ({
  ...SHOP,
  ...document,
  'x-tyk-api-gateway': {
    info: { id: 'shop' },
    ...settings,
    upstream: { url: 'http://127.0.0.1:1', ...settings.upstream },
  },
});

/** A Tyk proxy of that API. */
export const proxy = (settings = {}, document = {}) => ({
  'x-tyk-api-gateway': { ...settings, upstream: { url: 'tyk://shop/mcp', ...settings.upstream } },
  ...document,
});

/** Loads files that last as long as the test. The inputs are relative to their folder. */
export function load(files, inputs = ['.'], flags = {}) {
  const folder = folderWith(files);
  return createLoader({
    inputs: inputs.map((input) => (input.includes('://') ? input : join(folder, input))),
    ...flags,
  })();
}

export const errorsOf = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity === 'error');
export const wordsOf = ({ diagnostics }) =>
  diagnostics.map(({ message, hint = '' }) => `${message} ${hint}`).join('\n');
export const idsOf = (items) => items.map(({ id }) => id);

export async function loadClean(files, inputs?, flags?) {
  const config = await load(files, inputs, flags);
  expect(errorsOf(config)).toEqual([]);
  return config;
}
