export const isLoopback = (url: string): boolean =>
  /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(new URL(url).hostname);

/** A host name without the brackets of an IPv6 address. */
export const bareHost = (name: string): string => name.replace(/^\[|\]$/g, '');
