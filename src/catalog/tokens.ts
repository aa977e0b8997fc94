import { stringifyJson } from '../io/json.ts';
import type { Tool } from '../model/tool.ts';

/** Roughly what a definition costs a model, at four characters a token. */
export const estimateTokens = (tool: Tool): number => Math.ceil(stringifyJson(tool).length / 4);
