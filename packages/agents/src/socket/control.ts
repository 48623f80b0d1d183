import { resolve } from "node:path";
import { tokenFileOf } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { isObject, type Json } from "@graph/spec/json";
import * as v from "valibot";
import type { Colony } from "../colony/colony.ts";
import { named } from "../colony/set-aside.ts";
import { type Config, parseConfig, readConfig, sectionsOn } from "../config/load.ts";
import { checked, STEPS } from "./arguments.ts";
import type { LeaderStatus } from "./client.ts";
import type { Caller, Command } from "./listen.ts";

export interface Controls {
  colony: Colony;
  apply(config: Config): Promise<void>;
  /** Resolves once another leader can start. */
  shutDown(): Promise<void>;
}

const command = (
  run: Command["run"],
  reply: Command["reply"] | string = (result) => JSON.stringify(result),
  unknown?: Command["refusal"],
): Command => ({
  run,
  reply: typeof reply === "string" ? () => reply : reply,
  refusal: (error, args) =>
    unknown && error.code === "unknown-agent" ? unknown(error, args) : `Error: ${error.message}`,
});

export function controlCommands({ colony, apply, shutDown }: Controls): Record<string, Command> {
  const adopt = async (config: Config): Promise<{ warnings: string[] }> => {
    await apply(config);
    return { warnings: config.warnings };
  };
  /** An agent that names no model has the only one, or else `primary`. */
  const withModel = (config: unknown): unknown => {
    const [only, ...others] = Object.keys(colony.config.written.models ?? {});
    if (!isObject(config) || config.model || config.graph || config.provider) return config;
    return { ...config, model: only !== undefined && others.length === 0 ? only : "primary" };
  };
  const RUN = v.tuple([v.string(), v.nullish(v.string()), v.optional(v.boolean())]);
  return {
    Status: command(
      async (): Promise<LeaderStatus> => ({
        pid: process.pid,
        config: colony.config.path,
        agents: await Promise.all(colony.runners.map((runner) => runner.status())),
        tokenFile: tokenFileIn({ ...colony.config, sections: sectionsOn(colony.host, colony.config) }),
      }),
      ({ agents }: LeaderStatus) =>
        `Active Agents: [${agents.map(({ name }) => JSON.stringify(name)).join(", ")}]`,
    ),
    RunAgent: command(
      checked(RUN, ([name, message]) => colony.find(name).ask(message ?? undefined)),
      ({ text }, [name, , isQuiet]) => (isQuiet ? text : `Triggered agent ${name}\n${text}`),
      (_, [name]) => `Agent ${name} not found`,
    ),
    StopAgent: command(
      checked(v.string(), async (name) => {
        const runner = colony.find(name);
        return {
          stopped: (await Promise.all([runner.stop(), colony.chats.stop(runner.mind)])).includes(true),
        };
      }),
      "Agent Stopped",
      () => "Agent Not Found",
    ),
    SpawnAgent: command(
      checked(v.object({ name: v.string(), config: v.unknown() }), ({ name, config }, { onEvent }: Caller) =>
        colony.spawn(name, withModel(onEvent ? config : withoutSources(config))),
      ),
      "Agent Spawned",
    ),
    ReloadConfig: {
      ...command(
        async () => adopt(await readConfig(colony.config.path, colony.config.dir)),
        "Config reloaded",
      ),
      refusal: ({ message }) => `Failed to reload config: ${message}`,
    },
    UpdateConfig: command(
      (given: Json) =>
        adopt(parseConfig(JSON.stringify(given, null, 2), colony.config.path, colony.config.dir)),
      "Config updated",
    ),
    Shutdown: command((args) => {
      if (Object(args).host === undefined) return shutDown();
      throw new GraphError("unknown-host", 'No agent in the config has a "host".');
    }, "Shutting down..."),

    // These four are not in AgentGraph's protocol. A front end reads its section here, so that no secret is among its
    // arguments.
    Section: command(checked(v.string(), (name) => colony.config.sections.get(name) ?? {})),
    Chat: command(
      checked(
        v.object({ model: v.string(), steps: STEPS, scope: v.string() }),
        ({ model, steps, scope }, { signal, onEvent = () => {} }: Caller) =>
          colony.chats.answer(colony.find(model).mind, { scope: `chat ${scope}`, steps, signal, onEvent }),
      ),
    ),
    Retry: command(
      checked(
        v.object({
          agent: v.string(),
          files: v.optional(v.array(v.string()), []),
          fresh: v.optional(v.boolean()),
        }),
        ({ agent, files, fresh }) => ({
          retried: colony.find(agent).retry((setAside) => named(setAside, files, colony.config.dir), fresh),
        }),
      ),
    ),
    Answer: command(
      checked(v.object({ run: v.string(), id: v.string(), answer: v.unknown() }), ({ run, id, answer }) => {
        const runtime = colony.runners.find(({ mind }) => mind.runs.open.includes(run))?.mind.runs.runtime;
        if (!runtime) throw new GraphError("wait-closed", "That turn is over.");
        return runtime.resume(run, { answers: { [id]: answer } }).then(({ status }) => ({ status }));
      }),
    ),
  };
}

/** AgentGraph's own spawn tool sends a model's words in its protocol, and asks for the microphone by default. */
function withoutSources(config: unknown): unknown {
  if (!isObject(config)) return config;
  if (config.sources === undefined) return { ...config, realtime_audio: undefined };
  throw new GraphError("not-allowed", 'This command cannot open "sources". Put the agent in the config.');
}

function tokenFileIn({ sections, dir }: Config): string | undefined {
  if (!sections.has("http")) return undefined;
  const { enabled, token, token_env: variable, executable } = Object(sections.get("http"));
  const makesOne = enabled !== false && (token ?? variable ?? executable) === undefined;
  return makesOne ? resolve(dir, tokenFileOf("openai")) : undefined;
}
