import { lazy } from './lazy.ts';

const { version, engines } = lazy<{ version: string; engines: { node: string } }>('../../package.json')();

export const VERSION = version;
export const OLDEST_NODE = Number(engines.node.replace('>=', ''));
