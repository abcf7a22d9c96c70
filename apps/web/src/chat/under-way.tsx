import { type Activity, describeActivity } from '@tarn/core/views';
import { useEffect, useState } from 'react';
import type { Run } from '../run.ts';
import { Words } from '../trace/step.tsx';

/** A shorter pause in a reply is not worth a remark. */
const PAUSE_SECONDS = 3;

function useSecondsSince(time: number): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return Math.floor((Date.now() - time) / 1000);
}

const inWords = (seconds: number) =>
  seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;

function describeWait(activity: Activity, seconds: number): string | undefined {
  const { text, reasoning, call, compacting, retrying } = activity.draft ?? {};
  const doing = describeActivity(activity);
  if (compacting || retrying) return `${doing} · ${inWords(seconds)}`;
  if (!text && !reasoning && !call) return `Waiting for the model · ${inWords(seconds)}`;
  return seconds < PAUSE_SECONDS ? doing : `${doing} · nothing new for ${inWords(seconds)}`;
}

/** The reply so far, and how long the model has been silent. */
export function UnderWay({ run }: { run: Run }) {
  const seconds = useSecondsSince(run.draftChangedAt);
  const { draft } = run.activity;
  return (
    <article className="step">
      <header className="working">{describeWait(run.activity, seconds)}</header>
      {draft && <Words {...draft} label="Thought" />}
    </article>
  );
}
