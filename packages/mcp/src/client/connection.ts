import {
  GraphError,
  type Json,
  type JsonSchema,
  type ToolPluginContext,
  type ToolProgress,
} from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import { replaceMarks, toText } from "@graph/spec/json";
import { compileSchema, loadPatternsFor } from "@graph/spec/plan";
import {
  type CallToolResult,
  Client,
  type jsonSchemaValidator,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Tool,
} from "@modelcontextprotocol/client";
import { IDENTITY } from "../identity.ts";
import { boundedFetch } from "./bounded-fetch.ts";
import type { McpOptions } from "./options.ts";
import { ProcessTransport } from "./process-transport.ts";
import { within } from "./within.ts";

/** An entry's `mcp`, as a plan has it. */
export type ServerEntry = {
  command?: string;
  args?: (string | number | boolean)[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
  /** Seconds. */
  timeout?: number;
};

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const FAREWELL_MS = 1000;
const MOST_PAGES = 1000;

/** Graph's validator in place of the SDK's: it fetches no `$ref` and generates no code from a server's schema. */
const validator: jsonSchemaValidator = {
  getValidator:
    <T>(schema: unknown) =>
    (input) => {
      const asSent = replaceMarks(input as Json, Number);
      const { problems } = compileSchema(replaceMarks(schema as Json, Number) as JsonSchema)(asSent);
      return problems.length === 0
        ? { valid: true, data: input as T, errorMessage: undefined }
        : { valid: false, data: undefined, errorMessage: problems.join(" ") };
    },
};

const overflows = new WeakMap<object, string>();

interface Link {
  client: Client;
  transport: ProcessTransport | StreamableHTTPClientTransport;
}

/** One run's connection to one server. If it breaks, the next call makes another. */
export class Connection {
  readonly #entry: ServerEntry;
  readonly #context: ToolPluginContext;
  readonly #timeoutMs: number;
  readonly #longestCallMs: number;
  readonly #links: Link[] = [];
  #current: Promise<Link> | undefined;

  constructor(entry: ServerEntry, context: ToolPluginContext, options: McpOptions) {
    const { timeoutSeconds = 60, maxCallSeconds = 3600 } = options;
    this.#entry = entry;
    this.#context = context;
    this.#timeoutMs = Math.min((entry.timeout ?? timeoutSeconds) * 1000, LONGEST_TIMER_MS);
    this.#longestCallMs = Math.max(maxCallSeconds * 1000, this.#timeoutMs);
  }

  listTools(): Promise<Tool[]> {
    const options = { signal: this.#context.signal, timeout: this.#timeoutMs };
    return this.#use(async (client) =>
      client.getServerCapabilities()?.tools ? (await client.listTools(undefined, options)).tools : [],
    );
  }

  async call(
    tool: Tool,
    args: Record<string, unknown>,
    signal: AbortSignal,
    onprogress: (update: ToolProgress) => void,
  ): Promise<CallToolResult> {
    await loadPatternsFor(tool.outputSchema ?? null);
    const limits = {
      timeout: this.#timeoutMs,
      resetTimeoutOnProgress: true,
      maxTotalTimeout: this.#longestCallMs,
    };
    const options = { ...limits, signal, onprogress, toolDefinition: tool };
    return this.#use((client) => client.callTool({ name: tool.name, arguments: args }, options));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#links.splice(0).map(disconnect));
  }

  async #use<T>(request: (client: Client) => Promise<T>, mayRepeat = true): Promise<T> {
    this.#current ??= this.#connect();
    const current = this.#current;
    let link: Link | undefined;
    try {
      link = await current;
      if (link.client.transport || !mayRepeat) return await request(link.client);
    } catch (error) {
      // A server that has forgotten our session did not act on the request.
      const isForgotten = link !== undefined && error instanceof SdkHttpError && error.status === 404;
      if (!link && this.#current === current) this.#current = undefined;
      if (!isForgotten || !mayRepeat) throw this.#explain(error, link ?? this.#links.at(-1));
    }
    if (this.#current === current) this.#current = undefined;
    return this.#use(request, false);
  }

  /** Some programs exit on, or ignore, anything but the 2025 handshake, so they are offered that first. */
  async #connect(): Promise<Link> {
    if (this.#entry.url !== undefined) return this.#open("auto");
    return this.#open("legacy").catch((error) => {
      if (error instanceof ProtocolError) return this.#open("auto");
      throw error;
    });
  }

  async #open(mode: "legacy" | "auto"): Promise<Link> {
    const { signal } = this.#context;
    signal.throwIfAborted();
    const settings = {
      versionNegotiation: { mode },
      jsonSchemaValidator: validator,
      listMaxPages: MOST_PAGES,
    };
    const link = { client: new Client(IDENTITY, settings), transport: this.#transport() };
    this.#links.push(link);
    // The version probe does not heed a signal.
    const stop = (): void => void link.transport.close();
    signal.addEventListener("abort", stop);
    try {
      await link.client.connect(link.transport, { signal, timeout: this.#timeoutMs });
      return link;
    } catch (error) {
      await disconnect(link);
      throw error;
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  #transport(): Link["transport"] {
    const { command = "", args = [], env = {}, url, headers } = this.#entry;
    if (url === undefined)
      return new ProcessTransport({ command, args: args.map(toText), env, cwd: this.#context.dir });
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw new Error('its "url" must start with http:// or https://');
    const fetch = boundedFetch((reason) => {
      overflows.set(transport, reason);
      // A call whose stream breaks would otherwise wait for its timeout.
      void transport.close();
    });
    const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch });
    return transport;
  }

  #explain(error: unknown, link: Link | undefined): GraphError {
    const server = `The MCP server "${this.#context.alias}"`;
    const program = link?.transport instanceof ProcessTransport ? link.transport : undefined;
    const printed = program?.stderrTail ? ` It printed:\n${program.stderrTail}` : "";
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
      const isTotal = (error.data as { maxTotalTimeout?: number } | undefined)?.maxTotalTimeout !== undefined;
      const what = isTotal
        ? `had not finished after ${this.#longestCallMs / 1000} s`
        : `was silent for ${this.#timeoutMs / 1000} s`;
      return new GraphError(
        "timeout",
        `${server} ${what}. If it needs longer, raise its "timeout".${printed}`,
      );
    }
    const failure = program?.failure ?? (link && overflows.get(link.transport));
    const reason = (error instanceof ProtocolError ? undefined : failure) ?? reasonOf(error);
    return new GraphError(
      "tool-failed",
      `${server} failed: ${reason.replace(/\.$/, "")}.${program?.failure ? printed : ""}`,
    );
  }
}

function reasonOf(error: unknown): string {
  if (error instanceof SdkHttpError && (error.status === 401 || error.status === 403))
    return `it refused the request (HTTP ${error.status}). Check its "headers"`;
  // "fetch failed" says nothing, so the reason is taken from its cause.
  let cause = error;
  while (cause instanceof Error && cause.cause instanceof Error && cause.cause.message) cause = cause.cause;
  return messageOf(cause).slice(0, 1000);
}

async function disconnect({ client, transport }: Link): Promise<void> {
  if (transport instanceof StreamableHTTPClientTransport)
    await within(FAREWELL_MS, transport.terminateSession());
  await Promise.allSettled([client.close(), transport.close()]);
}
