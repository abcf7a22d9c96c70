// Generates docs/protocol.md from the schemas, and fails if that page is out of date: npm run protocol
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import * as protocol from './index.ts';

const schemas = { ...protocol };
const NAMED = [
  'AgentOptions',
  'Access',
  'Block',
  'Denial',
  'FileChange',
  'Image',
  'Job',
  'Outcome',
  'ScriptedReply',
  'Todo',
  'ToolKind',
  'ToolSchema',
  'Usage',
];
const jsonOf = (schema) => z.toJSONSchema(schema, { unrepresentable: 'any', io: 'input' });
const keyOf = ({ $schema: _, ...schema }) => JSON.stringify(schema);
const names = new Map(NAMED.map((name) => [keyOf(jsonOf(schemas[name])), name]));

const fields = ({ properties = {}, required = [] }) =>
  Object.entries(properties).map(([name, schema]) => [
    name,
    `${name}${required.includes(name) ? '' : '?'}: ${typeOf(schema)}`,
  ]);

function typeOf(schema, own = false) {
  const choices =
    schema.enum?.map((value) => JSON.stringify(value)) ?? (schema.anyOf ?? schema.oneOf)?.map((each) => typeOf(each));
  if (!own && names.has(keyOf(schema))) return names.get(keyOf(schema));
  if (choices || 'const' in schema) return choices?.join(' | ') ?? JSON.stringify(schema.const);
  if (schema.items)
    return typeOf(schema.items).includes(' | ') ? `(${typeOf(schema.items)})[]` : `${typeOf(schema.items)}[]`;
  if (schema.properties)
    return `{ ${fields(schema)
      .map(([, text]) => text)
      .join(', ')} }`;
  return schema.type === 'object'
    ? `Record<string, ${typeOf(schema.additionalProperties ?? {})}>`
    : [schema.type ?? 'unknown'].flat().join(' | ');
}

const sourceOf = (name) => readFileSync(new URL(`${name}.ts`, import.meta.url), 'utf8');
/** The comment that stands straight before `pattern` in `source`. */
const commentBefore = (pattern, source) => new RegExp(`/\\*\\* (.*) \\*/\\s*${pattern}`).exec(source)?.[1];

/** One type as text. `source` is where its fields are defined, with their comments. */
function block({ title, schema, about, source }) {
  const lines = fields(schema)
    .filter(([name]) => name !== 'type')
    .map(([name, text]) => {
      const comment = commentBefore(`${name}:`, source);
      return comment ? `  ${text}  // ${comment}` : `  ${text}`;
    });
  const heading = schema.properties ? title : `${title} = ${typeOf(schema, true)}`;
  return [about && `// ${about}`, heading, ...lines].filter(Boolean).join('\n');
}

/** The source from `start` up to the next definition. */
const definitionAt = (start, source) =>
  source.slice(source.indexOf(start)).split(/\n(?:export | {2}event\(| {2}\},)/, 1)[0];

const membersOf = (union) => union.options.map(jsonOf).map((schema) => [schema.properties.type.const, schema]);

function commandBlock([type, schema]) {
  const table = sourceOf('commands');
  const own = definitionAt(`\n  ${type}: {\n`, table);
  const answer = /answeredWith<(.*)>\(\)/.exec(own)[1];
  const source = /messageFields|scopeFields/.test(own) ? own + table : own;
  return block({ title: `${type} → ${answer}`, schema, about: commentBefore(`${type}: \\{`, table), source });
}

function eventBlock([type, schema]) {
  const events = sourceOf('events');
  const own = definitionAt(`event('${type}'`, events);
  const source = own.includes('ToolOutput.shape') ? definitionAt('const ToolOutput =', sourceOf('content')) + own : own;
  return block({ title: type, schema, about: commentBefore(`event\\('${type}'`, events), source });
}

function sharedBlock(name) {
  const all = ['content', 'events', 'options'].map(sourceOf).join('\n');
  const about = commentBefore(`export const ${name} =`, all);
  return block({ title: name, schema: jsonOf(schemas[name]), about, source: definitionAt(`const ${name} =`, all) });
}

const section = (title, intro, blocks) => `## ${title}\n\n${intro}\n\n\`\`\`ts\n${blocks.join('\n\n')}\n\`\`\`\n`;

test('the protocol reference matches the schemas', async () => {
  const commands = membersOf(protocol.Command.unwrap()).map(commandBlock);
  const answers = sourceOf('answers').replace(/^(\/\/|import) .*\n|^export /gm, '');
  const page = [
    '# Protocol\n\nGenerated from `packages/core/src/protocol` by `npm run protocol`. Every command and event has its name in `type`.\n[Embedding](embedding.md) shows how to use them.\n',
    section('Commands', 'What a frontend sends, each with what `send` resolves to.', commands),
    section('Answers', 'The types that only answers hold.', [answers.trim()]),
    section(
      'Durable events',
      'These go into the journal, each with `id`, `parent`, `agent` and `time`.',
      membersOf(protocol.Durable).map(eventBlock),
    ),
    section('Live events', 'These matter only while they happen.', membersOf(protocol.Live).map(eventBlock)),
    section('Shared types', 'What several of them hold.', NAMED.map(sharedBlock)),
  ];
  await expect(page.join('\n')).toMatchFileSnapshot('../../../../docs/protocol.md');
});
