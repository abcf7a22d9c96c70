import { callsOf, count, History, type Message, oneLine, type Step, textOf } from '@tarn/core/views';
import { useMemo } from 'react';
import { tokens } from '../figures.ts';
import { Fold, usePages } from '../parts.tsx';
import type { Run } from '../run.ts';
import { Row } from '../trace/step.tsx';
import { Images, Output } from '../trace/text.tsx';
import { inputOf } from '../trace/wording.ts';

const ROLES = { user: 'User', assistant: 'Model', tool: 'Tool' };

function wordsOf(message: Message): string {
  if (message.role !== 'assistant') return message.text;
  const { blocks } = message;
  const calls = callsOf(blocks).map((call) => `→ ${call.name}\n${inputOf(call)}`);
  return [textOf(blocks, 'reasoning'), textOf(blocks), ...calls].filter(Boolean).join('\n\n');
}

/** What the model was sent for a step, by the fold that made the request. */
export function Request({ run: { past }, step }: { run: Run; step: Step }) {
  const { system, tools, messages } = useMemo(() => {
    const history = new History();
    for (const entry of past.entries) {
      if (entry === step.reply) break;
      if (entry.agent === 'main') history.apply(entry);
    }
    return history;
  }, [past, step]);
  const { shown, hidden, more } = usePages(messages, 20, 'end');
  return (
    <section className="request" aria-label="Request">
      {system ? (
        <>
          <Fold summary={`System prompt (${tokens(system.length)} characters)`}>
            <pre>{system}</pre>
          </Fold>
          <Fold summary={count(tools.length, 'tool')}>
            {tools.map(({ name, description, parameters }) => (
              <Fold key={name} className="nested" summary={`${name}: ${oneLine(description, 70)}`}>
                <pre>{`${description}\n\n${JSON.stringify(parameters, null, 2)}`}</pre>
              </Fold>
            ))}
          </Fold>
        </>
      ) : (
        <p className="quiet">Rebuilt from the steps, without the system prompt and the tools.</p>
      )}
      <h2>{count(messages.length, 'message')}</h2>
      {more}
      {shown
        .map((message, i) => ({ message, key: hidden + i }))
        .map(({ message, key }) => (
          <Row key={key} label={ROLES[message.role]}>
            <Output text={wordsOf(message)} />
            {message.role !== 'assistant' && <Images images={message.images} />}
          </Row>
        ))}
    </section>
  );
}
