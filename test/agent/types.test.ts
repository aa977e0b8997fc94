import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { folderWith } from '../support/cli.ts';

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const PROGRAM = `
import { z } from ${JSON.stringify(inProject('node_modules/zod/index.js'))};
import type { BuiltinTool } from ${JSON.stringify(inProject('build/model/builtin.js'))};
import { defineTool } from ${JSON.stringify(inProject('build/sources/builtin.js'))};

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

export const tools: BuiltinTool[] = [
  defineTool({
    name: 'standard',
    input: z.object({ word: z.string().transform((word) => word.length), on: z.boolean().default(true) }),
    run: (args) => true satisfies Same<typeof args, { word: number; on: boolean }>,
  }),
  defineTool({
    name: 'plain',
    input: {
      type: 'object',
      properties: { size: { enum: ['s', 'm'] }, ids: { type: 'array', items: { type: 'integer' } }, other: {} },
      required: ['size'],
    },
    run: (args) => true satisfies Same<typeof args, { size: 's' | 'm'; ids?: number[]; other?: unknown }>,
  }),
  defineTool({ name: 'bare', run: (_, { signal, caller }) => signal.aborted || caller.length }),
  // @ts-expect-error: there is no such argument.
  defineTool({ name: 'wrong', input: z.object({ query: z.string() }), run: ({ qeury }) => qeury }),
];
`;

test("the types of a tool's input reach `run`, without Node's types", async () => {
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
    module: 'nodenext',
    types: [],
  };
  const folder = folderWith({ 'program.mts': PROGRAM, 'tsconfig.json': { compilerOptions } });
  const args = [inProject('node_modules/typescript/bin/tsc'), '-p', join(folder, 'tsconfig.json')];
  const outcome = await new Promise((resolve) =>
    execFile(process.execPath, args, (error, stdout) => resolve({ error, stdout })),
  );
  expect(outcome).toEqual({ error: null, stdout: '' });
});
