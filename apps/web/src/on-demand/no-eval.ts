// The page's policy forbids eval. Unless told so before its first schema, zod tries it, which Firefox reports as an error.
import { config } from 'zod';

config({ jitless: true });
