// Secretlint's rules, which know the shapes of vendors' tokens. Its own runner is asynchronous, and the gate's questions are not.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';

type Range = readonly [start: number, end: number];

interface Rule {
  meta: { id: string; type: string };
  create(context: object, options: object): { file?(source: object): unknown };
}

/** These report a whole address. Tarn finds the password in it by itself, so that the host stays in sight. */
const FOR_ADDRESSES = /basicauth|connection-string/;
/** This one finds nothing. It lets a comment turn the others off, which must not show a token to the model. */
const FOR_COMMENTS = /filter-comments/;
const SCANNERS = (rules as unknown as Rule[]).filter(
  ({ meta }) => meta.type === 'scanner' && !FOR_ADDRESSES.test(meta.id) && !FOR_COMMENTS.test(meta.id),
);
/** Every token has such a run. Most texts have none, and are spared the rules. */
const LONG_RUN = /[\w-]{20}/;

export function vendorTokensIn(content: string): string[] {
  if (!LONG_RUN.test(content)) return [];
  const tokens: string[] = [];
  const context = {
    createTranslator: () => () => undefined,
    report: ({ range }: { range: Range }) => tokens.push(content.slice(...range)),
  };
  for (const rule of SCANNERS) rule.create(context, {}).file?.({ content, ext: '', filePath: 'text' });
  return tokens;
}
