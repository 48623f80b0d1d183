import { loadConfig, startLeader } from "@graph/agents";
import type { LeaderStatus } from "@graph/agents/client";
import { GraphError } from "@graph/spec/plan";
import { type FollowerFlags, graphCommand, startInBackground, tryToTell } from "../../agents/follower.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { plural, timestamp } from "../../print/format.ts";
import { note, printJson } from "../../print/streams.ts";
import { openBacking } from "../../running/backing.ts";
import { extensions } from "../../running/extensions.ts";
import { untilStopped } from "../../running/serving.ts";
import reload from "./reload.ts";

export default async function leader(
  flags: FollowerFlags & StoreFlags & { foreground?: boolean },
): Promise<ExitCode> {
  const config = await loadConfig(flags.config);
  const isForeground = flags.foreground || process.env.AGENTGRAPH_BACKGROUND !== undefined;
  const running = await tryToTell<LeaderStatus>("Status");
  if (running && !isForeground && running.config === config.path) return reload(flags);
  if (running) {
    throw new GraphError(
      "leader-exists",
      `A leader is running as process ${running.pid}, with ${running.config}. Shut it down, or give this one another XDG_RUNTIME_DIR.`,
    );
  }
  if (!isForeground) {
    // A store's address may hold a password.
    process.env.GRAPH_STORE = flags.store;
    const status = await startInBackground(config.path);
    if (flags.json) printJson(status);
    return EXIT.done;
  }

  const log = (line: string): void => note(`${timestamp(Date.now())} ${line}`);
  const stopped = untilStopped(log);
  const backing = await openBacking({ ...flags, isShared: true });
  const { closed, close, socket } = await startLeader(config, {
    runtime: { ...extensions(), ...backing.options },
    frontEnds: {
      http: graphCommand("agents", "api", "http"),
      telegram: graphCommand("agents", "api", "telegram"),
    },
    log,
  });
  log(`Leading ${plural(config.agents.length, "agent")} from ${config.path}, on ${socket}.`);
  await Promise.race([stopped.then(close), closed]);
  await backing.close();
  log("The leader has shut down.");
  return EXIT.done;
}
