// Makes what the package ships in dist/. The type checker leaves its declarations in build/.
import { execSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'rolldown';
import { jsonSchema } from '../src/config/schema/json-schema.ts';

const run = (command) => execSync(command, { stdio: 'inherit' });

/** Copies a file of declarations with those that it imports, so that only the public types are shipped. */
function copyTypes(file) {
  if (existsSync(join('dist', file))) return;
  cpSync(join('build', file), join('dist', file));
  const imports = readFileSync(join('build', file), 'utf8').matchAll(/['"](\.[^'"]+)\.ts['"]/g);
  for (const [, path] of imports) copyTypes(join(dirname(file), `${path}.d.ts`));
}

for (const folder of ['build', 'dist']) rmSync(folder, { recursive: true, force: true });
run('tsc');

// Node takes half a millisecond for each module, and a start needs over a hundred. So each group, with all that it
// imports, becomes one file. Chunks lie one folder deep, as src/io/ and src/admin/ do, for their relative paths.
await build({
  input: {
    index: './src/index.ts',
    'cli/main': './src/cli/main.ts',
    'demo/notes-server': './src/cli/demo/notes-server.ts',
  },
  platform: 'node',
  external: /^(?:node:|@?[a-z][\w-]+(?:\/|$))/,
  output: {
    dir: 'dist',
    chunkFileNames: 'chunks/[name].js',
    codeSplitting: {
      groups: [
        {
          name: 'gateway',
          test: /src.(?:create-gateway|sources.rest.source|server.stdio)\.ts$/,
          priority: 2,
        },
        { name: 'http', test: /src.(?:server.http.(?:endpoint|listener)|admin.admin)\.ts$/, priority: 1 },
        { name: 'serve', test: /src.cli.commands.serve\.ts$/ },
      ],
    },
  },
});
chmodSync('dist/cli/main.js', 0o755);
copyTypes('index.d.ts');

writeFileSync('dist/pegboard.schema.json', `${JSON.stringify(jsonSchema(), null, 2)}\n`);
run('vite build console --logLevel warn');
