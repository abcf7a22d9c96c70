import { oneLine } from '@tarn/core';
import type { Option } from '@tarn/core/commands';
import { Box, Text } from 'ink';
import { Line, Words } from '../components/basics.tsx';
import type { Draft } from '../composer/draft.ts';
import { draftLines } from '../composer/layout.ts';
import type { Dialog } from '../dialog.ts';
import { pad, widthOf } from '../text/measure.ts';
import { line, painted, paintedRow, textIn, wrap } from '../text/rows.ts';
import { BOLD, CYAN, DIM, INVERSE, mix, paint, type Span } from '../text/style.ts';

interface Size {
  width: number;
  height: number;
}

export function Input({
  draft,
  width,
  height,
  placeholder = '',
  secret,
}: Size & { draft: Draft; placeholder?: string; secret?: boolean }) {
  const hint = textIn(line([{ text: placeholder || ' ' }], width - 2).spans);
  const empty = paint(paint(hint.slice(0, 1), INVERSE), DIM) + paint(hint.slice(1), DIM);
  const text = draft.text ? draftLines(draft, width - 2, height, secret).join('\n  ') : empty;
  return <Text>{paint('> ', mix(BOLD, CYAN)) + text}</Text>;
}

interface OptionsProps extends Size {
  options: Option<unknown>[];
  index: number;
  /** No label is cut, since the user must know all that they agree to. */
  inFull?: boolean;
}

export function Options({ options, index, width, height, inFull }: OptionsProps) {
  if (!options.length) return <Words style={DIM}>{'  Nothing matches.'}</Words>;
  const top = Math.max(0, Math.min(index - (height >> 1), options.length - height));
  const shown = options.slice(top, top + height).map(({ label, hint }, at) => {
    return { label: inFull ? label : oneLine(label, 300), hint, number: top + at };
  });
  const column = Math.min(width >> 1, Math.max(...shown.map(({ label }) => widthOf(label))));
  const rows = shown.map(({ label, hint, number }) => {
    const style = number === index ? mix(BOLD, CYAN) : undefined;
    const mark = number === index ? '› ' : '  ';
    if (inFull && !hint) {
      const wrapped = wrap({ text: label, style }, width, { lead: { text: mark, style } });
      return <Text key={number}>{wrapped.map(paintedRow).join('\n')}</Text>;
    }
    const showsPlace = options.length > height && number === top + height - 1;
    return (
      <Line key={number} right={showsPlace && <Words style={DIM}>{`${index + 1}/${options.length}`}</Words>}>
        <Words style={style}>{mark + (hint ? pad(label, column) : label)}</Words>
        {hint && <Words style={DIM}>{`  ${hint}`}</Words>}
      </Line>
    );
  });
  return (
    <Box flexDirection="column" width={width}>
      {rows}
    </Box>
  );
}

export function DialogBox({ dialog, width, height }: Size & { dialog: Dialog }) {
  const { title, detail, options, secret, guarded } = dialog.question;
  const rows = [
    ...wrap(
      [
        { text: title, style: BOLD },
        { text: dialog.listening && dialog.index < 0 ? '  ↓ to choose' : '', style: DIM },
      ],
      width,
    ).slice(0, 2),
    ...(detail ? wrap({ text: detail, style: DIM }, width).slice(0, 3) : []),
  ];
  return (
    <Box flexDirection="column">
      <Text>{rows.map(({ spans }) => painted(spans)).join('\n')}</Text>
      {dialog.takesText && (
        <Input
          draft={dialog.draft}
          width={width}
          height={2}
          secret={secret || /^(sk-|gsk_|AIza)/.test(dialog.draft.text)}
          placeholder={options && 'type to search'}
        />
      )}
      {options && (
        <Options
          options={dialog.options}
          index={dialog.index}
          inFull={guarded}
          width={width}
          height={Math.max(4, height - rows.length)}
        />
      )}
    </Box>
  );
}

/** Each part has a full and a short form. Parts shorten, and then the last ones go, until the line fits. */
export function Footer({ parts, width }: { parts: (Span & { short?: string })[]; width: number }) {
  let shown = parts.filter(({ text }) => text);
  const fits = () => widthOf(shown.map(({ text }) => text).join(' · ')) <= width;
  for (let i = shown.length - 1; i >= 0 && !fits(); i--)
    shown = shown.flatMap((part, at) =>
      at !== i ? part : part.short === '' ? [] : { ...part, text: part.short ?? part.text },
    );
  const spans = shown.flatMap(({ text, style = DIM }, at) => [
    { text: at ? ' · ' : '', style: DIM },
    { text, style },
  ]);
  return <Text>{paintedRow(line(spans, width))}</Text>;
}
