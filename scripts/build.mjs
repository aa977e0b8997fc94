// Builds everything that the package ships into dist/.
import { execSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';

const run = (command) => execSync(command, { stdio: 'inherit' });

rmSync('dist', { recursive: true, force: true });
run('tsc');
run('node scripts/write-schema.mjs');
run('vite build console');
chmodSync('dist/cli/main.js', 0o755);
