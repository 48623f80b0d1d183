import { isAbsolute, relative } from "node:path";
import { didYouMean, GraphError, messageOf } from "@graph/spec/errors";
import { isObject, type Json } from "@graph/spec/json";
import * as v from "valibot";
import type { Colony } from "../colony/colony.ts";
import { SPEECH_FORMAT } from "../config/shape.ts";
import { dataUrlOf, fileOf, isMedia } from "../context/media.ts";
import { checked, STEPS } from "../socket/arguments.ts";
import type { ChatReply, LeaderStatus, Step } from "../socket/client.ts";
import type { Caller, Command } from "../socket/listen.ts";
import { localSessions, type SessionTurns } from "../socket/sessions.ts";
import type { Hosts } from "./hosts.ts";
import { isWithin } from "./routes.ts";
import { reportOf, statusOfAll } from "./status.ts";

type Run = Command["run"];
type Commands = Readonly<Record<string, Command>>;

const SESSION_TURN = v.object({
  model: v.string(),
  scope: v.string(),
  speechFormat: v.optional(SPEECH_FORMAT),
  steps: v.array(v.object({ ...STEPS.item.entries, hash: v.optional(v.string()) })),
});

/** A path means nothing on another machine, so the file goes in its place. */
async function withBytes<Each extends Step>(steps: readonly Each[]): Promise<Each[]> {
  const inline = async (reference: string): Promise<string> => {
    if (reference.startsWith("data:")) return reference;
    const file = isMedia(reference) ? await fileOf(reference).catch(() => undefined) : undefined;
    // The model is still told that there was a file.
    return file ? dataUrlOf(file) : "data:application/octet-stream;base64,";
  };
  return Promise.all(
    steps.map(async (step) => ({ ...step, media: await Promise.all((step.media ?? []).map(inline)) })),
  );
}

/** What one leader may ask of another. None is passed on again, so configs that differ cannot send one in a circle. */
export function servedCommands(own: Commands, hosts: Hosts, colony: Colony): Map<string, Run> {
  const names = [
    "RunAgent",
    "StopAgent",
    "Retry",
    "SpawnAgent",
    "ReloadConfig",
    "Chat",
    "Answer",
    "Shutdown",
  ];
  const sessions = localSessions(colony);
  return new Map<string, Run>([
    ...names.map((name): [string, Run] => [name, (own[name] as Command).run]),
    [
      "Report",
      async (args, caller) => reportOf(hosts, (await own.Status?.run(args, caller)) as LeaderStatus),
    ],
    [
      "SessionTurn",
      checked(SESSION_TURN, ({ model, ...chat }, { signal, onEvent = () => {} }: Caller) =>
        sessions.answer(model, { ...chat, signal, onEvent, keep: dataUrlOf }),
      ),
    ],
    ["SessionForget", checked(v.string(), sessions.forget)],
  ]);
}

/** A session stays with its front end, and each of its turns goes to the agent's host. */
export function sessionsOnAllHosts(hosts: Hosts, colony: Colony): SessionTurns {
  const own = localSessions(colony);
  return {
    isElsewhere: (model) => hosts.hostOf(model) !== undefined,
    async answer(model, chat) {
      const host = hosts.hostOf(model);
      if (host === undefined) return own.answer(model, chat);
      const turn = {
        model,
        scope: chat.scope,
        steps: await withBytes(chat.steps),
        speechFormat: chat.speechFormat,
      };
      const reply = await hosts.calls.call<ChatReply>(host, "SessionTurn", turn, chat);
      if (!reply.media || !chat.keep) return reply;
      const files = await Promise.all(reply.media.map(fileOf));
      return { ...reply, media: await Promise.all(files.map(chat.keep)) };
    },
    forget(scope) {
      own.forget(scope);
      for (const host of hosts.names) hosts.calls.call(host, "SessionForget", scope).catch(() => {});
    },
  };
}

/** The socket's commands, each sent to the host that it is about. */
export function commandsOnAllHosts(own: Commands, hosts: Hosts, dir: string): Commands {
  const { calls, roster } = hosts;
  const here = (name: string): Run => (own[name] as Command).run;
  const known = (host: string): string => {
    const all = [roster.host, ...hosts.names];
    if (all.includes(host)) return host;
    throw new GraphError("unknown-host", `There is no host "${host}".${didYouMean(host, all)}`);
  };
  const about =
    (name: string, agentIn: (args: Json) => unknown): Run =>
    (args, caller) => {
      const host = hosts.hostOf(String(agentIn(args)));
      return host === undefined ? here(name)(args, caller) : calls.call(host, name, args, caller);
    };
  /** Gives the hosts that did it, and what the others said. */
  const onEach = async (names: string[], name: string): Promise<{ done: string[]; warnings: string[] }> => {
    const failures = await Promise.all(
      names.map((host) =>
        calls.call(host, name, null).then(
          () => undefined,
          (error) => (error.code === "host-unreachable" ? "" : `On the host "${host}": `) + messageOf(error),
        ),
      ),
    );
    return { done: names.filter((_, at) => !failures[at]), warnings: failures.flatMap((each) => each ?? []) };
  };

  const runs: Record<string, Run> = {
    // Other commands ask whether there is a leader, and must not wait for a host that hangs.
    Status: async (args, caller) => {
      const status = here("Status")(args, caller) as Promise<LeaderStatus>;
      return Object(args).here === true
        ? { ...(await status), host: roster.host }
        : statusOfAll(hosts, status);
    },
    RunAgent: about("RunAgent", (args) => Object(args)[0]),
    StopAgent: about("StopAgent", (name) => name),
    Retry: (args, caller) => {
      const portable = (file: unknown): unknown =>
        typeof file === "string" && isAbsolute(file) && isWithin(dir, file) ? relative(dir, file) : file;
      const given = Array.isArray(args?.files) ? { ...args, files: args.files.map(portable) } : args;
      return about("Retry", () => args?.agent)(given, caller);
    },
    Chat: checked(v.looseObject({ model: v.string(), steps: STEPS }), async (chat, caller: Caller) => {
      const host = hosts.hostOf(chat.model);
      if (host === undefined) return here("Chat")(chat, caller);
      return calls.call(host, "Chat", { ...chat, steps: await withBytes(chat.steps) }, caller);
    }),
    SpawnAgent: (args, caller) => {
      const { host = roster.host, provider } = isObject(args?.config)
        ? args.config
        : ({} as Record<string, Json>);
      if (typeof host !== "string" || known(host) === roster.host) return here("SpawnAgent")(args, caller);
      if (isObject(provider) && provider.api_key !== undefined)
        throw new GraphError(
          "invalid-call",
          'A key is not sent through the store. Use "api_key_env", or a model of the config.',
        );
      return calls.call(host, "SpawnAgent", args, caller);
    },
    ReloadConfig: async (args, caller) => {
      const result = (await here("ReloadConfig")(args, caller)) as { warnings: string[] };
      const { done, warnings } = await onEach(hosts.names, "ReloadConfig");
      return { warnings: [...result.warnings, ...warnings], hosts: [roster.host, ...done] };
    },
    Shutdown: checked(
      v.nullish(v.object({ host: v.optional(v.string()), all: v.optional(v.boolean()) }), {}),
      async ({ host = roster.host, all }, caller: Caller) => {
        if (!all && known(host) !== roster.host) {
          await calls.call(host, "Shutdown", null);
          return { hosts: [host], warnings: [] };
        }
        const left = all ? hosts.names.filter((each) => roster.recordOf(each)?.hasLeft === false) : [];
        const { done, warnings } = await onEach(left, "Shutdown");
        await here("Shutdown")(null, caller);
        return { hosts: [roster.host, ...done], warnings };
      },
    ),
    // Only the leader that follows a run knows of it, so each is asked.
    Answer: async (args, caller) => {
      const isOver = (error: unknown): boolean => Object(error).code === "wait-closed";
      try {
        return await here("Answer")(args, caller);
      } catch (error) {
        if (!isOver(error)) throw error;
        return Promise.any(hosts.names.map((host) => calls.call(host, "Answer", args))).catch(
          ({ errors }) => {
            const failures: GraphError[] = errors.filter((each: unknown) => !isOver(each));
            throw failures.find(({ code }) => code !== "host-unreachable") ?? failures[0] ?? error;
          },
        );
      }
    },
  };
  return Object.fromEntries(
    Object.entries(own).map(([name, command]) => [name, { ...command, run: runs[name] ?? command.run }]),
  );
}
