// Installs what a fresh clone lacks, then builds, so that `npm start` and `npm test` need no other step.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

if (Number.parseInt(process.versions.node) < 26) {
  console.error(`Pegboard needs Node 26 or later, and this is ${process.version}.`);
  process.exit(1);
}

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isInstalled = changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json');

// `npm ci` builds too, through the `prepare` script.
execSync(isInstalled ? 'npm run --silent build' : 'npm ci --include=dev', { stdio: 'inherit' });
