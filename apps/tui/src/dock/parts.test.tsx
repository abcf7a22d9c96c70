import { render } from 'ink-testing-library';
import { expect, test } from 'vitest';
import { Draft } from '../composer/draft.ts';
import { Dialog } from '../dialog.ts';
import { unpainted } from '../text/style.ts';
import { DialogBox, Footer, Input, Options } from './parts.tsx';

const lines = (element) =>
  unpainted(render(element).lastFrame())
    .split('\n')
    .map((line) => line.trimEnd());
const options = ['one', 'two', 'three', 'four'].map((label) => ({ label, value: label }));

test('the input wraps at words and keeps the caret in view', () => {
  const draft = new Draft();
  draft.set('first\nalpha beta gamma delta');
  expect(lines(<Input draft={draft} width={14} height={2} />)).toEqual(['> alpha beta', '  gamma delta']);
  draft.caret = 0;
  expect(lines(<Input draft={draft} width={14} height={2} />)).toEqual(['> first', '  alpha beta']);
});

test('options scroll with the choice', () => {
  expect(lines(<Options options={options} index={3} width={16} height={2} />)).toEqual(['  three', '› four       4/4']);
});

test('a dialog narrows its options, and hides a secret', () => {
  const [search, secret] = [
    new Dialog({ title: 'Pick', options, search: true }),
    new Dialog({ title: 'Key', secret: true }),
  ];
  for (const dialog of [search, secret]) dialog.press({ name: 'text', text: 'th' });
  expect(lines(<DialogBox dialog={search} width={30} height={8} />)).toEqual(['Pick', '> th', '› three']);
  expect(lines(<DialogBox dialog={secret} width={30} height={8} />)).toEqual(['Key', '> **']);
});

test.each([
  [40, 'auto · context 5% · a hint'],
  [20, 'auto · context 5%'],
  [14, 'auto · ctx 5%'],
])('the footer fits %i columns', (width, text) => {
  expect(
    lines(
      <Footer
        width={width}
        parts={[{ text: 'auto' }, { text: 'context 5%', short: 'ctx 5%' }, { text: 'a hint', short: '' }]}
      />,
    ),
  ).toEqual([text]);
});

test.each([
  ['ctrl+w', 'one |'],
  ['alt+backspace', 'one two-|'],
  ['alt+b ctrl+k ctrl+a ctrl+y', 'three|one two-'],
  ['ctrl+a alt+d delete', '|two-three'],
  ['ctrl+u ctrl+_', 'one two-three|'],
  ['home alt+f right backspace', 'one|two-three'],
])('%s edits as in readline', (names, after) => {
  const draft = new Draft();
  draft.set('one two-three');
  for (const name of names.split(' ')) draft.press({ name });
  expect(`${draft.text.slice(0, draft.caret)}|${draft.text.slice(draft.caret)}`).toBe(after);
});
