// Imported before any schema is built. Each checks a few small values; compiling it first would cost more than it saves.
import * as z from 'zod';

z.config({ jitless: true });
