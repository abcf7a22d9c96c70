// The parts of the content that commands and tools take in. They stand apart so that a session starts without building
// the schemas of all the rest, which only the reading of a journal needs.
import * as z from 'zod';

export const Image = z.object({
  mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  base64: z.string(),
});
export type Image = z.infer<typeof Image>;

export const ToolSchema = z.object({
  name: z.string(),
  description: z.string(),
  parameters: z.record(z.string(), z.unknown()),
});
export type ToolSchema = z.infer<typeof ToolSchema>;

export const Todo = z.object({ text: z.string(), status: z.enum(['pending', 'in_progress', 'done']) });
export type Todo = z.infer<typeof Todo>;
