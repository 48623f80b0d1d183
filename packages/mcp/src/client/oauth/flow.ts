import { randomBytes } from "node:crypto";
import type {
  OAuthClientInformationMixed,
  OAuthClientMetadata,
  OAuthClientProvider,
  OAuthDiscoveryState,
  OAuthTokens,
} from "@modelcontextprotocol/client";
import { type Login, loginOf } from "./login-file.ts";

export const newState = (): string => randomBytes(32).toString("base64url");

/** What the SDK asks for and hands over during one login. Nothing reaches the disk until it is done. */
export class Flow implements OAuthClientProvider {
  readonly redirectUrl: string;
  readonly clientMetadata: OAuthClientMetadata;
  /** Its warnings quote what servers have sent. */
  readonly sdkLogger: object = {};
  /** Where the person must go. */
  address: URL | undefined;
  login: Login | undefined;
  readonly #state: string;
  #client: OAuthClientInformationMixed | undefined;
  #discovered: OAuthDiscoveryState | undefined;
  #resource: string | undefined;
  #verifier = "";

  /** Without a `client`, the SDK registers one. */
  constructor(redirectUrl: string, state: string, client: OAuthClientInformationMixed | undefined) {
    this.redirectUrl = redirectUrl;
    this.#state = state;
    this.#client = client;
    this.clientMetadata = {
      client_name: "Graph",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    };
  }

  get secrets(): (string | undefined)[] {
    return [this.#client?.client_secret, this.#verifier];
  }

  state(): string {
    return this.#state;
  }

  clientInformation(): OAuthClientInformationMixed | undefined {
    return this.#client;
  }

  saveClientInformation(client: OAuthClientInformationMixed): void {
    this.#client = client;
  }

  discoveryState(): OAuthDiscoveryState | undefined {
    return this.#discovered;
  }

  saveDiscoveryState(discovered: OAuthDiscoveryState): void {
    this.#discovered = discovered;
    // Registration comes next. Some servers have no public clients.
    const methods = discovered.authorizationServerMetadata?.token_endpoint_auth_methods_supported;
    if (methods && !methods.includes("none"))
      this.clientMetadata.token_endpoint_auth_method = methods.find((name) =>
        /^client_secret_(basic|post)$/.test(name),
      );
  }

  saveResourceUrl(resource: string): void {
    this.#resource = resource;
  }

  codeVerifier(): string {
    return this.#verifier;
  }

  saveCodeVerifier(verifier: string): void {
    this.#verifier = verifier;
  }

  redirectToAuthorization(address: URL): void {
    this.address = address;
  }

  /** A login always asks the person. */
  tokens(): undefined {
    return undefined;
  }

  saveTokens(tokens: OAuthTokens): void {
    const { authorizationServerUrl: address, authorizationServerMetadata: metadata } = this
      .#discovered as OAuthDiscoveryState;
    const grantor = {
      address,
      metadata,
      client: this.#client as OAuthClientInformationMixed,
      resource: this.#resource,
    };
    this.login = loginOf(grantor, tokens, this.address?.searchParams.get("scope") ?? undefined);
  }
}
