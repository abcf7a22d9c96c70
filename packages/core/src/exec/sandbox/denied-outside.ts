// What the user's `deny` rules hide outside the workspace. Inside it, the survey finds them.
import { isUnder } from '../../base/paths.ts';
import { existing } from './existing.ts';
import type { Ground } from './ground.ts';

/** No program would run without these, so a rule about one of them holds only for a command's words. */
const NEEDED_BY_PROGRAMS = /^\/((proc|sys|dev)(\/|$)|(etc|usr|s?bin|lib\w*|usr\/(s?bin|lib\w*))$)/;

/** `hiddenIn` gives what stays hidden in a folder that is shown. */
export function deniedOutside(ground: Ground, hiddenIn: (folder: string) => string[]): string[] {
  const { workspace, denied, deniedPlaces } = ground;
  const holdsWork = (place: string) => [workspace.home, ...workspace.folders].some((each) => isUnder(each, place));
  const places = existing(deniedPlaces('read')).filter(
    (place) => !workspace.holds(place) && !holdsWork(place) && !NEEDED_BY_PROGRAMS.test(place),
  );
  if (!places.length) return [];
  const isDenied = denied('read');
  return places.flatMap((place) => (isDenied(place) ? place : existing(hiddenIn(place).filter(isDenied))));
}
