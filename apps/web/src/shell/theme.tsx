import { useLayoutEffect, useState } from 'react';

// A cookie, since the port differs from one start to the next and a browser's storage is tied to it.
const stored = () => /\btarn-theme=(light|dark)/.exec(document.cookie)?.[1] ?? 'system';

export function Theme() {
  const [theme, setTheme] = useState(stored);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    // biome-ignore lint/suspicious/noDocumentCookie: not every browser has the Cookie Store
    document.cookie = `tarn-theme=${theme}; max-age=31536000; samesite=strict`;
  }, [theme]);
  return (
    <select aria-label="Theme" title="Theme" value={theme} onChange={(event) => setTheme(event.target.value)}>
      <option value="system">System</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
