import { type Cleanup, scheduleCleanup } from './cleanup.ts';

const END_GROUP = `group=-$1
wait_for_exit() {
  tries=$1
  while [ $((tries -= 1)) -ge 0 ]; do kill -s 0 -- $group || exit; sleep 0.02; done
}
wait_for_exit 15
kill -s TERM -- $group
wait_for_exit 40
kill -s KILL -- $group`;

/** Keeps a process group from outliving Tarn. It gets time to leave by itself, then a TERM, and then a KILL. */
export const scheduleEndOfGroup = (leader: number): Cleanup => scheduleCleanup(END_GROUP, String(leader));
