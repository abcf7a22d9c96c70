export const EXIT_CODES = { done: 0, failed: 1, usage: 2, limit: 3, blocked: 4, interrupted: 130 } as const;
