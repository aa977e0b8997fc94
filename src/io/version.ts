import { lazy } from './lazy.ts';

export const VERSION = lazy<{ version: string }>('../../package.json')().version;
