import { createInterface } from "node:readline";
import { logIn, logOut, type ServerEntry } from "@graph/mcp/internal";
import { GraphError, load } from "@graph/runtime";
import { didYouMean } from "@graph/spec/errors";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { openBrowser } from "../people/browser.ts";
import { note, print, printJson } from "../print/streams.ts";
import { graphsIn } from "../running/graphs.ts";
import { LOAD_OPTIONS } from "../running/load-options.ts";
import { callOnce } from "../running/one-call.ts";
import { supervise } from "../running/supervise.ts";

interface Flags extends JsonFlag {
  scope?: string;
  open: boolean;
  forget?: boolean;
}

type Outcome = { file: string; scope?: string } | { forgotten: boolean };

export default async function login(
  source: string,
  alias: string | undefined,
  flags: Flags,
): Promise<ExitCode> {
  const isAddress = /^https?:\/\//i.test(source);
  if (isAddress && alias !== undefined) throw usageError("Give a graph and an alias, or an address alone.");
  const entries = isAddress ? [{ url: source }] : await serversIn(source, alias);
  const logins: Outcome[] = [];
  await supervise(async (signal) => {
    for (const config of entries) {
      const outcome = await callOnce(
        { config, dir: ".", models: {} },
        async (entry) => ({ work: (stop) => attend(entry, flags, stop) }),
        signal,
      );
      if (!outcome) throw new GraphError("interrupted", "Stopped before the login was complete.");
      logins.push(outcome);
      if (!flags.json) print(summary(outcome));
    }
  });
  if (flags.json) printJson({ ok: true, logins });
  return EXIT.done;
}

function summary(outcome: Outcome): string {
  if ("forgotten" in outcome) return outcome.forgotten ? "The login is forgotten." : "There was no login.";
  return `Logged in${outcome.scope ? `, with the scope "${outcome.scope}"` : ""}. The tokens are in ${outcome.file}`;
}

/** A child graph may use an alias for another server than its parent does, so there can be several. */
async function serversIn(source: string, alias: string | undefined): Promise<ServerEntry[]> {
  const { plan } = await load(source, LOAD_OPTIONS);
  const servers = new Map<string, Map<string, ServerEntry>>();
  for (const graph of graphsIn(plan)) {
    for (const [name, { source: from }] of Object.entries(graph.tools)) {
      const entry = (from?.kind === "mcp" ? from.config.mcp : {}) as ServerEntry;
      if (entry.url === undefined || servers.get(name)?.has(entry.url)) continue;
      servers.set(name, (servers.get(name) ?? new Map()).set(entry.url, entry));
    }
  }
  const names = [...servers.keys()];
  if (names.length === 0) throw usageError(`"${source}" has no MCP server with a "url".`);
  if (alias === undefined && names.length > 1) throw usageError(`Say which server: ${names.join(", ")}.`);
  const found = servers.get(alias ?? (names[0] as string));
  if (found) return [...found.values()];
  const advice = didYouMean(alias ?? "", names) || ` It has: ${names.join(", ")}.`;
  throw usageError(`"${source}" has no MCP server "${alias}" with a "url".${advice}`);
}

async function attend(
  entry: ServerEntry,
  { scope, open, forget }: Flags,
  signal: AbortSignal,
): Promise<Outcome> {
  if (forget) return { forgotten: await logOut(entry) };
  let stopReading = (): void => {};
  const onAddress = (address: string, offer: (pasted: string) => boolean): void => {
    note(`To log in to ${new URL(entry.url ?? "").host}, open this address:\n\n${address}\n`);
    note("A browser on another machine ends at a page that does not load. Paste that page's address here.");
    if (open) openBrowser(address, () => note("No browser could be opened here.", "dim"));
    const lines = createInterface({ input: process.stdin, terminal: false }).on("line", (line) => {
      if (line.trim() !== "" && !offer(line))
        note(
          'That is not the answer to this login. Paste the whole address, with its "code" and "state".',
          "yellow",
        );
    });
    stopReading = () => lines.close();
  };
  return logIn(entry, { scope, signal, onAddress }).finally(() => stopReading());
}
