/** Matches a whole text, where each star stands for anything. It never backtracks, so no text can make it slow. */
export function wildcard(pattern: string): { test(text: string): boolean } {
  const [start = '', ...middle] = pattern.split('*');
  const end = middle.pop();
  return {
    test(text) {
      if (end === undefined) return text === start;
      if (!text.startsWith(start)) return false;
      let position = start.length;
      for (const part of middle) {
        const found = text.indexOf(part, position);
        if (found < 0) return false;
        position = found + part.length;
      }
      return text.slice(position).endsWith(end);
    },
  };
}
