import { appendFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "@graph/spec/errors";
import * as v from "valibot";
import type { Chat } from "../colony/chats.ts";
import type { Colony } from "../colony/colony.ts";
import { SPEECH_FORMAT } from "../config/shape.ts";
import { readSystem } from "../folders/system.ts";
import { Session } from "../sessions/session.ts";
import { checked, STEPS } from "./arguments.ts";
import type { ChatEvent, ChatReply, Step } from "./client.ts";
import type { Caller, Command } from "./listen.ts";

/** How long a finished stream file stays, so that a client that polls can read its end. */
const STREAM_KEPT_MS = 60_000;

/** `data` is always text: JSON is encoded once more. */
const wrapped = (run: Command["run"]): Command => ({
  run,
  reply: (result) =>
    JSON.stringify({
      ok: true,
      data: typeof result === "string" ? result : JSON.stringify(result),
      error: null,
    }),
  refusal: ({ message }) => JSON.stringify({ ok: false, data: null, error: message }),
});

const scopeOf = ({ name }: Session): string => `chat ${name}`;

/** Where a session's turns are taken. */
export interface SessionTurns {
  /** Whether the agent is on another host. */
  isElsewhere(model: string): boolean;
  answer(model: string, chat: Chat): Promise<ChatReply>;
  forget(scope: string): void;
}

export const localSessions = (colony: Colony): SessionTurns => ({
  isElsewhere: () => false,
  answer: (model, chat) => colony.chats.answerInSession(colony.find(model).mind, chat),
  forget: (scope) => colony.chats.forget(scope),
});

export function sessionCommands(
  colony: Colony,
  home: string,
  turns: SessionTurns = localSessions(colony),
): Record<string, Command> {
  function command<Entries extends v.ObjectEntries>(
    entries: Entries,
    run: (
      session: Session,
      args: v.InferOutput<v.ObjectSchema<Entries, undefined>>,
      caller: Caller,
    ) => unknown,
  ): Command {
    const sessionOf = checked(
      v.object({ session_id: v.string() }),
      ({ session_id }) => new Session(home, session_id),
    );
    return wrapped((given, caller) =>
      checked(v.object(entries), (args) => run(sessionOf(given), args, caller))(given),
    );
  }
  const doing = (work: (session: Session) => void, reply: string): Command =>
    command({}, (session) => work(session) ?? reply);

  function remove(session: Session, withArchive = false): void {
    session.remove({ withArchive });
    turns.forget(scopeOf(session));
  }

  async function chat(
    session: Session,
    model: string,
    steps: Step[],
    signal: AbortSignal,
    onEvent: (event: ChatEvent) => void,
    speechFormat?: string,
  ): Promise<ChatReply> {
    // An unknown agent must leave the session as it is.
    if (!turns.isElsewhere(model)) colony.find(model);
    const head = await session.build(steps);
    const reply = await turns.answer(model, {
      scope: scopeOf(session),
      steps: session.steps(head),
      signal,
      onEvent,
      keep: (file) => session.keepAnswer(file),
      speechFormat,
    });
    if (reply.text !== "") session.addReply(head, reply.text);
    return reply;
  }

  /** The client reads the file as it grows, until `.done` has the whole answer or an error. */
  function chatIntoFolder(session: Session, model: string, steps: Step[]): string {
    const folder = session.scratch("stream");
    const file = join(folder, `out-${Date.now()}.txt`);
    writeFileSync(file, "", { mode: 0o600 });
    const onEvent = (event: ChatEvent): unknown => "text" in event && appendFileSync(file, event.text);
    chat(session, model, steps, new AbortController().signal, onEvent)
      .then(
        ({ text }) => text,
        (error) => `error: ${messageOf(error)}`,
      )
      .then((ending) => {
        writeFileSync(join(folder, ".ending"), ending);
        renameSync(join(folder, ".ending"), join(folder, ".done"));
        setTimeout(() => rmSync(folder, { recursive: true, force: true }), STREAM_KEPT_MS).unref();
      })
      // The session was deleted meanwhile.
      .catch(() => {});
    return folder;
  }

  const text = v.string();
  return {
    SessionList: wrapped(() => Session.list(home)),
    SessionCreate: doing((session) => session.create(), "created"),
    SessionDelete: doing(remove, "deleted"),
    SessionDeletePersisted: doing((session) => remove(session, true), "deleted"),
    SessionReset: doing((session) => remove(session) ?? session.create(), "reset"),
    SessionListChildren: command({ hash: text }, (session, { hash }) => session.children(hash)),
    SessionPath: command({ hash: text }, (session, { hash }) => session.path(hash)),
    SessionPersist: command({ current_hash: text }, (session, { current_hash }) =>
      session.persist(current_hash),
    ),
    SessionCreateResponseDir: command({}, (session) => session.scratch("response")),
    SessionCacheResponse: command(
      { parent_hash: text, content: text },
      (session, { parent_hash, content }) => session.addReply(parent_hash, content) ?? "cached",
    ),
    SessionSetupDirs: command({ system_msgs: v.array(text) }, (session, { system_msgs }) => {
      const system_dir = session.scratch("system");
      for (const [at, message] of system_msgs.entries())
        writeFileSync(join(system_dir, `sys-${String(at).padStart(2, "0")}.txt`), message);
      return { stream_dir: session.scratch("stream"), tools_dir: session.scratch("tools"), system_dir };
    }),
    SessionBuild: command(
      { steps: STEPS, agent_name: v.nullish(text) },
      async (session, { steps, agent_name: name }) => {
        const own =
          name && !turns.isElsewhere(name)
            ? await readSystem(colony.find(name).mind.agent.system)
            : undefined;
        const current_hash = await session.build(steps);
        const folders = (wanted: string): string[] =>
          session.path(current_hash).flatMap(([, role, file]) => (role === wanted ? dirname(file) : []));
        return {
          current_hash,
          user_dirs: folders("user"),
          assistant_dirs: folders("assistant"),
          latest_user_msg: steps.findLast(({ role }) => role === "user")?.content ?? "",
          system_msgs: steps.filter(({ role }) => role === "system").map(({ content }) => content),
          config_system_msgs: own?.entries.map((entry) => entry.text) ?? [],
        };
      },
    ),
    SessionChat: command(
      { steps: STEPS, model: text, stream: v.nullish(v.boolean()), speech_format: v.optional(SPEECH_FORMAT) },
      async (session, { steps, model, stream, speech_format: format }, { signal, onEvent }) => {
        if (onEvent) return chat(session, model, steps, signal, onEvent, format);
        const reply = { ok: true, content: null, stream_path: null, media: [], error: null };
        if (stream && !turns.isElsewhere(model) && colony.find(model).mind.agent.stream_output)
          return { ...reply, stream_path: chatIntoFolder(session, model, steps) };
        const { text: content, media = [] } = await chat(session, model, steps, signal, () => {}, format);
        return { ...reply, content, media };
      },
    ),
    // Not in AgentGraph's protocol: gives the current branch, so that a front end need keep no history.
    SessionSteps: command({ hash: v.optional(text) }, (session, { hash }) => session.steps(hash)),
  };
}
