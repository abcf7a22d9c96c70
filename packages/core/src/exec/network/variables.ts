// The variables that send a command's connections to Tarn's proxy.
import type { Env } from '../../base/env.ts';
import type { Endpoint } from './socket-table.ts';

/** The sandbox's own loopback needs no proxy, and one would turn "connection refused" into a page of HTML. */
const DIRECT_HOSTS = ['localhost', '.localhost', '127.0.0.1', '127.0.0.0/8', '::1', '0.0.0.0'];

/** Tools that would call home of their own accord, and so raise a question that the work does not need. */
const NO_CALLING_HOME = {
  DO_NOT_TRACK: '1',
  NO_UPDATE_NOTIFIER: '1',
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  CHECKPOINT_DISABLE: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
};

/** Java reads no proxy variable. JAVA_TOOL_OPTIONS would reach every JVM, but each would then print a line about it. */
function javaOptions({ host, port }: Endpoint): string {
  return ['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=${host} -D${scheme}.proxyPort=${port}`).join(' ');
}

/** `env` is what the command would have without them. */
export function proxyVariables(proxy: Endpoint, env: Env): Record<string, string> {
  const url = `http://${proxy.host}:${proxy.port}`;
  const direct = DIRECT_HOSTS.join(',');
  const extended = (name: string, options: string) => `${env[name] ?? ''} ${options}`.trim();
  return {
    ...NO_CALLING_HOME,
    http_proxy: url,
    HTTP_PROXY: url,
    https_proxy: url,
    HTTPS_PROXY: url,
    no_proxy: direct,
    NO_PROXY: direct,
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    GRADLE_OPTS: extended('GRADLE_OPTS', javaOptions(proxy)),
    // From 3.9 on, Maven heeds Java's proxy only when told to.
    MAVEN_OPTS: extended('MAVEN_OPTS', `${javaOptions(proxy)} -Daether.connector.http.useSystemProperties=true`),
  };
}
