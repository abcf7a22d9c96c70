import { defineConfig } from 'vitest/config';
import projects from './vitest.workspace.ts';

// Vitest 4 no longer looks for the workspace file by itself.
export default defineConfig({ test: { projects, maxWorkers: 3 } });
