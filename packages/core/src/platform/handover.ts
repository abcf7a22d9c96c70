// A process that holds a session between turns, as the server does, can offer it to any other that wants it.
// The offer is a file. Only one process can remove a file, so the holder and a taker never both have the session.
import { existsSync, readFileSync, unlinkSync, watch, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLocked } from './lock.ts';

/** Longer than an agent may take to close. */
const WAIT_MS = 5000;
const POLL_MS = 20;

const offerFile = (journal: string) => `${journal}.offer`;

function readOffer(journal: string): string | undefined {
  try {
    return readFileSync(offerFile(journal), 'utf8');
  } catch {
    return undefined;
  }
}

function removeOffer(journal: string): boolean {
  try {
    unlinkSync(offerFile(journal));
    return true;
  } catch {
    return false;
  }
}

export interface Offer {
  /** False if it is too late, and the holder must close the session. */
  withdraw(): boolean;
}

/**
 * `loss` tells a taker what the session loses by being closed, if anything. `onTaken` must close it.
 * Undefined if the offer cannot be written or watched. The session then stays locked, as any other does.
 */
export function offerSession(journal: string, loss: string, onTaken: () => void): Offer | undefined {
  const file = offerFile(journal);
  try {
    writeFileSync(file, loss, { mode: 0o600 });
    const watcher = watch(file, { persistent: false }, () => existsSync(file) || onTaken());
    // A taker may have come before the watch began.
    const firstLook = setImmediate(() => existsSync(file) || onTaken());
    return {
      withdraw() {
        clearImmediate(firstLook);
        watcher.close();
        return removeOffer(journal);
      },
    };
  } catch {
    removeOffer(journal);
    return undefined;
  }
}

/** If the session is on offer, waits until its holder has let go. Gives what the session has lost by that. */
export async function takeOffer(journal: string): Promise<string | undefined> {
  const loss = readOffer(journal);
  if (loss === undefined) return undefined;
  // A holder that was killed leaves its offer behind.
  const isHeld = await isLocked(journal);
  if (!removeOffer(journal) || !isHeld) return undefined;
  const deadline = Date.now() + WAIT_MS;
  while (Date.now() < deadline && (await isLocked(journal))) await sleep(POLL_MS);
  return loss || undefined;
}
