// For tests: a tree that is large enough to be watched, and random commands that change it.
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';

/** Empty files in ten folders. */
export const MAKE_LARGE_TREE = 'mkdir -p bulk/{0..9}; touch bulk/{0..9}/{0..59}.c';

/** How many watches a process has on these inodes. */
export function watchesOn(inodes: number[], pid: number | 'self' = 'self'): number {
  const infoOf = (fd: string) => {
    try {
      return readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'utf8');
    } catch {
      return '';
    }
  };
  const all = readdirSync(`/proc/${pid}/fdinfo`).map(infoOf).join('');
  return [...all.matchAll(/^inotify wd:\w+ ino:(\w+)/gm)].filter(([, hex = '']) => inodes.includes(Number(`0x${hex}`)))
    .length;
}

/** Every path is relative and every link points downwards, so nothing leaves the project. */
export function randomSteps(paths: string[], more: string[]): fc.Arbitrary<string[]> {
  const path = fc.constantFrom(...paths);
  const onPaths = fc
    .tuple(path, path, fc.nat(9))
    .chain(([p, q, n]) =>
      fc.constantFrom(
        `rm -rf ${p}`,
        `mkdir -p ${p}`,
        `echo ${n} >> ${p}`,
        `mkdir -p "$(dirname ${p})"; echo ${n} > ${p}`,
        `mv -T ${p} ${q}`,
        `mv -T ${p} aside; mv -T ${q} ${p}; mv -T aside ${q}`,
        `rm -rf ${p}; mkdir -p ${p}/e; echo ${n} > ${p}/e/f`,
        `rm -rf ../tmp/out; mv -T ${p} ../tmp/out`,
        `mv -T ../tmp/out ${p}`,
        `ln -sfnT ${q} ${p}`,
        `ln -f ${p} ${q}`,
        `chmod 7${n % 8}0 ${p}`,
        `cp -a ${p} ${q}`,
      ),
    );
  const command = fc.oneof({ weight: 4, arbitrary: onPaths }, { weight: 1, arbitrary: fc.constantFrom(...more) });
  const step = fc.array(command, { minLength: 1, maxLength: 4 }).map((parts) => `set +e; ${parts.join('; ')}; true`);
  return fc.array(step, { minLength: 3, maxLength: 8 });
}
