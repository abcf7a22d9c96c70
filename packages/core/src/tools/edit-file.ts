import * as z from 'zod';
import { eachOf, isFields, NEW_TEXT, OLD_TEXT, PATH, renamed } from './synonyms.ts';
import { defineTool, type Fields } from './tool.ts';

const SYNONYMS = { old_str: OLD_TEXT, new_str: NEW_TEXT, replace_all: ['allow_multiple'] };

const Edit = z.strictObject({ old_str: z.string(), new_str: z.string(), replace_all: z.boolean().optional() });

function translate(given: Fields): Fields {
  const { edits, ...fields } = renamed(given, { path: PATH, ...SYNONYMS });
  const translated = eachOf(edits, (edit) => renamed(edit, SYNONYMS));
  // Models that fill in every field send an empty list beside one edit. Beside a list they send empty texts, or one of
  // its edits again.
  if (translated === undefined || (Array.isArray(translated) && !translated.length)) {
    const absent = ['old_str', 'new_str'].filter((name) => fields[name] === undefined);
    if (absent.length) throw new Error(`edit_file needs ${absent.join(' and ')}, or a list of edits.`);
    return fields;
  }
  const { old_str, new_str, ...others } = fields;
  const isListed = [translated]
    .flat()
    .some((edit) => isFields(edit) && edit.old_str === old_str && edit.new_str === new_str);
  if ((old_str || new_str) && !isListed) throw new Error('send either old_str and new_str or edits, not both.');
  return { ...others, edits: translated };
}

export const editFile = defineTool({
  name: 'edit_file',
  otherNames: ['edit', 'multi_edit', 'replace', 'str_replace', 'search_replace'],
  description:
    'Replace old_str with new_str in a file. old_str must match in exactly one place, unless replace_all is set: copy it from the file, indentation included, without line numbers. An empty old_str creates a new file.',
  input: z.object({
    path: z.string(),
    ...Edit.partial().shape,
    edits: z.array(Edit).optional().describe('Instead, several edits: made in order, all or none'),
  }),
  translate,
  kind: () => 'edit',
  replayable: true,
  subject: ({ path }) => path,
  access: ({ path }) => [{ kind: 'write', path }],
  async run({ path, old_str = '', new_str = '', replace_all, edits = [{ old_str, new_str }] }, context) {
    const { replaceAllOrNone } = await import('../workspace/file-engine.ts');
    const replacements = edits.map((edit) => ({
      old: edit.old_str,
      next: edit.new_str,
      all: edit.replace_all ?? replace_all,
    }));
    return replaceAllOrNone(context, path, replacements);
  },
});
