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
  'ScriptedReply',
  'Todo',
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

const source = ['commands', 'content', 'events', 'options']
  .map((name) => readFileSync(new URL(`${name}.ts`, import.meta.url), 'utf8'))
  .join('\n');
/** The comment that stands before `pattern` in the source after `from`. */
const comment = (pattern, from = '') =>
  new RegExp(`/\\*\\* (.*) \\*/\\s*${pattern}`).exec(
    source
      .slice(source.indexOf(from))
      .split(/\n(?:export| {2}event\(| {2}z\.object\()/, from ? 1 : undefined)
      .join('\nexport'),
  )?.[1];

function block(title, schema, from) {
  const lines = fields(schema).flatMap(([name, text]) =>
    name === 'type' ? [] : `  ${text}${comment(`${name}:`, from) ? `  // ${comment(`${name}:`, from)}` : ''}`,
  );
  const about = new RegExp(
    `/\\*\\* (.*) \\*/\\s*(event\\(|z\\.object\\(\\{\\s*type: z\\.literal\\(|export const )'?${title}\\b`,
  ).exec(source)?.[1];
  return [about && `// ${about}`, schema.properties ? title : `${title} = ${typeOf(schema, true)}`, ...lines]
    .filter(Boolean)
    .join('\n');
}

const section = (title, intro, blocks) => `## ${title}\n\n${intro}\n\n\`\`\`ts\n${blocks.join('\n\n')}\n\`\`\`\n`;
const members = (union, opener) =>
  union.options
    .map(jsonOf)
    .map((schema) => block(schema.properties.type.const, schema, `${opener}'${schema.properties.type.const}'`));

test('the protocol reference matches the schemas', async () => {
  const answers = /export interface Answers \{\n(.*?)\n\}/s.exec(source)[1].replace(/^ {2}/gm, '');
  const page = [
    '# Protocol\n\nGenerated from `packages/core/src/protocol` by `npm run protocol`. Every command and event has its name in `type`.\n[Embedding](embedding.md) shows how to use them.\n',
    section('Commands', 'What a frontend sends.', members(protocol.Command.unwrap(), 'literal(')),
    section('Answers', 'What `send` resolves to for each command.', [answers]),
    section(
      'Durable events',
      'These go into the journal, each with `id`, `parent`, `agent` and `time`.',
      members(protocol.Durable, 'event('),
    ),
    section('Live events', 'These matter only while they happen.', members(protocol.Live, 'event(')),
    section(
      'Shared types',
      'What several of them hold.',
      NAMED.map((name) => block(name, jsonOf(schemas[name]), `const ${name} =`)),
    ),
  ];
  await expect(page.join('\n')).toMatchFileSnapshot('../../../../docs/protocol.md');
});
