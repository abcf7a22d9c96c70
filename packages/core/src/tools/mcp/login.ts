// OAuth for a remote server. The SDK runs the protocol, and this keeps what it learns.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  auth,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { smallText } from '../../base/read-text.ts';
import { bufferedFetch, statusOf } from './fetch.ts';

interface Stored {
  redirectUrl?: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  /** The client comes from the configuration, so the SDK must not register another. */
  hasFixedClient?: boolean;
  discovery?: OAuthDiscoveryState;
}

/** The log-in for one address. It is read from its file at each use, since another Tarn may have refreshed it. */
export class Login {
  readonly #address: string;
  readonly #file: string;
  readonly #onTokens: (tokens: string[]) => void;
  #refreshing: Promise<unknown> | undefined;

  /** `onTokens` is told the tokens before each request that uses them. */
  constructor(data: string, address: string, onTokens = (_tokens: string[]) => {}) {
    this.#onTokens = onTokens;
    this.#address = address;
    this.#file = join(data, 'mcp-logins', `${createHash('sha256').update(address).digest('hex')}.json`);
  }

  get exists(): boolean {
    return existsSync(this.#file);
  }

  /** A damaged file counts as no log-in. */
  read(): Stored {
    try {
      return Object(JSON.parse(smallText(this.#file)));
    } catch {
      return {};
    }
  }

  save(stored: Stored): void {
    const draft = `${this.#file}.${process.pid}`;
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(stored), { mode: 0o600 });
    renameSync(draft, this.#file);
  }

  forget(): void {
    rmSync(this.#file, { force: true });
  }

  /** Sends the access token with each request. When the server refuses it, gets a new one and tries once more. */
  authorize(fetch: FetchLike): FetchLike {
    const send = (token: string | undefined, ...[url, init]: Parameters<FetchLike>) => {
      const headers = new Headers(init?.headers);
      if (token) headers.set('authorization', `Bearer ${token}`);
      return fetch(url, { ...init, headers });
    };
    return async (url, init) => {
      const token = this.#takeAccessToken();
      try {
        return await send(token, url, init);
      } catch (error) {
        if (statusOf(error) !== 401) throw error;
        if (this.#takeAccessToken() === token) await this.#refresh();
        if (this.#takeAccessToken() === token) throw error;
        return send(this.#takeAccessToken(), url, init);
      }
    };
  }

  #takeAccessToken(): string | undefined {
    const { access_token, refresh_token } = this.read().tokens ?? {};
    this.#onTokens([access_token, refresh_token].flatMap((token) => token ?? []));
    return access_token;
  }

  /** A refresh token may be good for one use, so requests that fail together share one refresh. */
  async #refresh(): Promise<void> {
    const stored = this.read();
    if (!stored.tokens?.refresh_token) return;
    const provider = providerFor(stored, {
      onTokens: () => this.save(stored),
      // Only `tarn mcp login` has a user at hand.
      onRedirect: () => {},
    });
    this.#refreshing ??= auth(provider, { serverUrl: this.#address, fetchFn: bufferedFetch }).finally(() => {
      this.#refreshing = undefined;
    });
    await this.#refreshing;
  }
}

interface ProviderParts {
  state?: string;
  onTokens(): void;
  onRedirect(url: URL): void;
}

/** What the SDK learns goes into `stored`. */
export function providerFor(stored: Stored, { state, onTokens, onRedirect }: ProviderParts): OAuthClientProvider {
  let verifier = '';
  function saveClient(client: Stored['client']): void {
    stored.client = client;
  }
  return {
    redirectUrl: stored.redirectUrl,
    clientMetadata: {
      client_name: 'Tarn',
      redirect_uris: stored.redirectUrl ? [stored.redirectUrl] : [],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    state: () => state ?? '',
    clientInformation: () => stored.client,
    saveClientInformation: stored.hasFixedClient ? undefined : saveClient,
    discoveryState: () => stored.discovery,
    saveDiscoveryState(discovery) {
      stored.discovery = discovery;
    },
    tokens: () => stored.tokens,
    saveTokens(tokens) {
      stored.tokens = tokens;
      onTokens();
    },
    invalidateCredentials() {
      stored.tokens = undefined;
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(given) {
      verifier = given;
    },
    redirectToAuthorization: onRedirect,
  };
}
