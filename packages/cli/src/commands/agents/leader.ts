import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadConfig, startLeader } from "@graph/agents";
import { socketPath } from "@graph/agents/client";
import { GraphError } from "@graph/spec/errors";
import type { Command } from "commander";
import { type FollowerFlags, graphCommand, leaderHere, startInBackground } from "../../agents/follower.ts";
import { usageError } from "../../errors.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { plural, timestamp } from "../../print/format.ts";
import { note, printJson } from "../../print/streams.ts";
import { openBacking } from "../../running/backing.ts";
import { extensions } from "../../running/extensions.ts";
import { untilStopped } from "../../running/serving.ts";
import { isKept } from "../../running/store.ts";
import { absoluteStore, shownStore } from "../../running/store-address.ts";
import reload from "./reload.ts";

export default async function leader(
  flags: FollowerFlags & StoreFlags & { foreground?: boolean; host?: string },
  command: Command,
): Promise<ExitCode> {
  const config = await loadConfig(flags.config);
  // The variable is for the whole machine, which may also have colonies of its own.
  const given = config.placement || command.getOptionValueSource("host") === "cli" ? flags.host : undefined;
  const isForeground = flags.foreground || process.env.AGENTGRAPH_BACKGROUND !== undefined;
  const running = await leaderHere();
  const storeNote = join(dirname(socketPath()), "leader.store");
  const store = isKept(flags) ? shownStore(absoluteStore(flags.store)) : flags.store;
  if (running && !isForeground && running.config === config.path) {
    const used = existsSync(storeNote) ? readFileSync(storeNote, "utf8") : store;
    if (command.getOptionValueSource("store") === "cli" && used !== store)
      throw usageError(
        `The leader keeps its runs in ${used}, and a reload cannot change that. Shut it down first.`,
      );
    if (given !== undefined && given !== running.host)
      throw usageError(
        `The leader is not the host "${given}", and a reload cannot change that. Shut it down first.`,
      );
    return reload({ json: flags.json });
  }
  if (running) {
    throw new GraphError(
      "leader-exists",
      `A leader is running as process ${running.pid}, with ${running.config}. Shut it down, or give this one another XDG_RUNTIME_DIR.`,
    );
  }
  if (!isForeground) {
    if (given !== undefined && !config.placement)
      throw usageError('--host is for a config whose agents have a "host".');
    // A store's address may hold a password.
    process.env.GRAPH_STORE = flags.store;
    if (given !== undefined) process.env.GRAPH_HOST = given;
    const status = await startInBackground(config.path);
    if (flags.json) printJson(status);
    return EXIT.done;
  }

  const log = (line: string): void => note(`${timestamp(Date.now())} ${line}`);
  const stopped = untilStopped(log);
  const backing = await openBacking({ ...flags, isShared: true });
  const { closed, close, socket, host } = await startLeader(config, {
    runtime: { ...extensions(), ...backing.options },
    frontEnds: {
      http: graphCommand("agents", "api", "http"),
      telegram: graphCommand("agents", "api", "telegram"),
    },
    host: given,
    log,
  });
  writeFileSync(storeNote, store);
  const agents = plural(config.agents.filter((agent) => agent.host === host).length, "agent");
  log(
    `Leading ${agents}${host === undefined ? "" : ` as the host "${host}"`} from ${config.path}, on ${socket}.`,
  );
  await Promise.race([stopped.then(close), closed]);
  await backing.close();
  const replaced = await closed;
  if (replaced) throw replaced;
  log("The leader has shut down.");
  return EXIT.done;
}
