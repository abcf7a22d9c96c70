// The build gives Ink this in place of `yoga-layout`, whose top-level await cannot stand in a CommonJS chunk.
import { loadYoga, type Yoga } from 'yoga-layout/load';

const engine = {} as Yoga;
export default engine;

/** Must finish before Ink is imported. */
export async function loadLayoutEngine(): Promise<void> {
  Object.assign(engine, await loadYoga());
}
