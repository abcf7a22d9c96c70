import type { Picked } from './layers.ts';

export const FLAG = 'flag';

export interface Setting {
  name: string;
  value: unknown;
  source: string;
  /** Why the value in use is not the one that was written. */
  note?: string;
}

function verbFor(newValue: unknown): string {
  if (newValue === undefined) return 'dropped';
  return typeof newValue === 'number' ? 'clamped from' : 'replaces';
}

/** Keeps every setting with its source as it is settled, so `show-config` shows what a run really uses. */
export class Ledger {
  readonly settings = new Map<string, Setting>();
  readonly warnings: string[] = [];

  take<T, Default>(name: string, picked: Picked<T> | undefined, fallback: Default): T | Default {
    const value = picked ? picked.value : fallback;
    if (value !== undefined) this.settings.set(name, { name, value, source: picked?.layer.source ?? 'default' });
    return value;
  }

  /** Replaces a value, or drops it if the new one is undefined. */
  amend(name: string, value: unknown, reason: string, { warn = false } = {}): void {
    const setting = this.settings.get(name);
    if (!setting) return;
    const was = JSON.stringify(setting.value);
    setting.value = value;
    setting.note = `${verbFor(value)} ${was}: ${reason}`;
    if (warn) this.warnings.push(`${setting.source}: ${reason}, so Tarn uses ${value ?? 'none'}.`);
  }
}
