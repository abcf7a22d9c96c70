import * as z from 'zod';
import { clip } from '../../base/wording.ts';
import { defineTool } from '../tool.ts';

export const calculator = defineTool({
  name: 'calculator',
  description:
    'Work out one arithmetic expression. Has + - * / % ^, pi, e, sqrt, cbrt, exp, ln, log10, log2, log(x, base), sin, cos, tan, asin, acos, atan (radians), abs, floor, ceil, round(x, digits), min, max and factorial. Whole numbers are exact; others have 15 digits.',
  input: z.object({ expression: z.string().trim().min(1).max(2000) }),
  kind: () => 'other',
  replayable: true,
  subject: ({ expression }) => expression,
  access: () => [],
  async run({ expression }) {
    const text = (await import('./calculate.ts')).calculate(expression);
    return { text, headline: clip(text, 40) };
  },
});
