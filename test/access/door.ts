import { createDoors } from '../../src/access/doors.ts';
import { DEFAULT_SETTINGS } from '../../src/model/selection.ts';
import { createLocalCounters } from '../../src/store/local-counters.ts';

export const ENDPOINT = 'https://gateway.test/shop/mcp';

export const doorOf = (
  access,
  { id = 'shop', keys = [], policies = [], settings = {}, counters = createLocalCounters() } = {},
) =>
  createDoors(counters)({ id, access, settings: { ...DEFAULT_SETTINGS, ...settings } }, { keys, policies });

export const policyOf = (id, grant = {}, rest = {}, proxies = ['shop']) => ({
  id,
  proxies: new Map(proxies.map((proxy) => [proxy, { rules: {}, limits: [], ...grant }])),
  ...rest,
});

export const subjectOf = (name, plainName = name, kind = 'tools') => ({ kind, name, plainName });

/** The Refusal that some work ends in, or the status 200. */
export async function outcomeOf(work) {
  try {
    await work();
    return { status: 200 };
  } catch (error) {
    if (error.name !== 'Refusal') throw error;
    return error;
  }
}
