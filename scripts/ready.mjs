// Installs what a fresh clone lacks, then builds, so that `npm start` and `npm test` need no other step.
import { execSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';

const oldest = Number(JSON.parse(readFileSync('package.json', 'utf8')).engines.node.replace('>=', ''));
if (Number.parseInt(process.versions.node) < oldest) {
  console.error(`Pegboard needs Node ${oldest} or later, and this is ${process.version}.`);
  process.exit(1);
}

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isInstalled = changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json');

// `npm ci` builds too, through the `prepare` script.
execSync(isInstalled ? 'npm run --silent build' : 'npm ci --include=dev', { stdio: 'inherit' });
