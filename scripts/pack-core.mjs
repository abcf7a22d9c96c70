// Runs before `npm pack -w packages/core`: bundles the core and writes its types.
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import './build.mjs';

rmSync('packages/core/dist', { recursive: true, force: true });
await (await import('./bundle.mjs')).bundleCore(readFileSync('dist/build-id', 'utf8'));
execFileSync('node_modules/.bin/tsc', ['-p', 'packages/core/tsconfig.types.json'], { stdio: ['ignore', 2, 2] });
copyFileSync('LICENSE', 'packages/core/dist/LICENSE');
