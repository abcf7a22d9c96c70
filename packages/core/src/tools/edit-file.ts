import * as z from 'zod';
import { eachOf, isFields, NEW_TEXT, OLD_TEXT, PATH, renamed } from './synonyms.ts';
import { defineTool, type Fields } from './tool.ts';

const SYNONYMS = { old_str: OLD_TEXT, new_str: NEW_TEXT, replace_all: ['allow_multiple'] };

const Edit = z.strictObject({ old_str: z.string(), new_str: z.string(), replace_all: z.boolean().optional() });

/** What the model is told of an edit in the list. Each field costs tokens in every request. */
const LISTED_EDIT = {
  type: 'object',
  properties: { old_str: { type: 'string' }, new_str: { type: 'string' } },
  required: ['old_str', 'new_str'],
};

const isSameEdit = (edit: unknown, { old_str, new_str }: Fields) =>
  isFields(edit) && edit.old_str === old_str && edit.new_str === new_str;

function translate(given: Fields): Fields {
  const { edits, ...fields } = renamed(given, { path: PATH, ...SYNONYMS });
  const listed = eachOf(edits, (edit) => renamed(edit, SYNONYMS));
  if (!Array.isArray(listed) || !listed.length) return { ...fields, edits: listed };
  // A model that fills in every field gives its first edit twice, or leaves the texts beside the list empty.
  const listsAll = (!fields.old_str && !fields.new_str) || listed.some((edit) => isSameEdit(edit, fields));
  if (!listsAll) return { ...fields, edits: listed };
  const [first, ...others] = listed.map((edit) =>
    isFields(edit) ? { replace_all: fields.replace_all, ...edit } : edit,
  );
  // A list with a fault stays as it is, so that the refusal names the right item.
  const isSound = [first, ...others].every((edit) => Edit.safeParse(edit).success);
  return isSound ? { ...fields, ...first, edits: others } : { old_str: '', new_str: '', ...fields, edits: listed };
}

export const editFile = defineTool({
  name: 'edit_file',
  otherNames: ['edit', 'multi_edit', 'replace', 'str_replace', 'search_replace'],
  description:
    'Replace old_str with new_str in a file. old_str must match in exactly one place, unless replace_all is set: copy it from the file, indentation included, without line numbers. An empty old_str creates a new file.',
  input: z.object({
    path: z.string(),
    // These are required, since a model that is held to the schema would otherwise leave one out.
    ...Edit.shape,
    edits: z
      .array(Edit)
      .optional()
      .meta({ description: 'More edits of this file, made after that one, all or none', items: LISTED_EDIT }),
  }),
  translate,
  kind: () => 'edit',
  replayable: true,
  subject: ({ path }) => path,
  access: ({ path }) => [{ kind: 'write', path }],
  async run({ path, edits = [], ...first }, context) {
    const { replaceAllOrNone } = await import('../workspace/file-engine.ts');
    const replacements = [first, ...edits].map((edit) => ({
      old: edit.old_str,
      next: edit.new_str,
      all: edit.replace_all,
    }));
    return replaceAllOrNone(context, path, replacements);
  },
});
