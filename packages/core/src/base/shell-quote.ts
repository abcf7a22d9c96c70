/** One word that bash takes literally. */
export const shellQuote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
