/** As `engines` in package.json: `^20.15 || >=22`. */
function isSupportedNode(version: string): boolean {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major >= 22 || (major === 20 && minor >= 15);
}

/** Why Tarn cannot run here, in one line. Undefined if it can. */
export function whyUnsupported(): string | undefined {
  if (process.platform === 'win32') {
    return 'Tarn does not run on Windows itself. Install and run it inside WSL: https://learn.microsoft.com/windows/wsl/install';
  }
  if (!isSupportedNode(process.versions.node)) {
    return `Tarn needs Node 22 or later, or Node 20 from 20.15 on. This is Node ${process.versions.node}.`;
  }
  return undefined;
}
