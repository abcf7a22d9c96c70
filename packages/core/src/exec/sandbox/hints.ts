const WRITING =
  /Read-only file system|EROFS|Device or resource busy|EBUSY|could not (lock|write) config|Operation not permitted/i;
const HIDDEN =
  /\.sock(et)?\b|Docker daemon|Permission denied \(publickey|Host key verification|could not read Username|credentials|gpg failed/i;
const SETTINGS = /\.env\b|env(ironment)? var|_(KEY|TOKEN|SECRET|URL|PASSWORD)\b/i;

/** Tells the model when a command's output looks like the sandbox's doing, and the least that would help. */
export function explain(output: string, failed: boolean, hiddenSecrets: string[]): string | undefined {
  const again = (needs: string) => `If the task requires it, run it again with needs: "${needs}", which asks the user.`;
  if (/could not write config file|unable to write upstream|update of config-file failed/i.test(output))
    return `The sandbox keeps git's config read-only. A branch was still made, renamed or deleted, but settings such as its upstream were not saved. ${again('unsandboxed')}`;
  if (WRITING.test(output)) {
    return `The sandbox allows writes only in the workspace and $TMPDIR, and not to git's hooks and config or to secret files. ${again('unsandboxed')}`;
  }
  if (failed && HIDDEN.test(output))
    return `The sandbox hides credentials and the host's sockets. ${again('unsandboxed')}`;
  if (failed && hiddenSecrets.length && SETTINGS.test(output))
    return `The sandbox hides ${hiddenSecrets.slice(0, 3).join(', ')}. ${again('secrets')}`;
  return undefined;
}
