import { dirname, join } from "node:path";
import { autoRetry } from "@grammyjs/auto-retry";
import { ask } from "@graph/agents/client";
import { GraphError, messageOf } from "@graph/spec/errors";
import { type Api, Bot, type Context, GrammyError } from "grammy";
import { Approvals } from "./approvals.ts";
import { type BotContext, Chat, STOPPED } from "./chat.ts";
import { COMMANDS } from "./commands.ts";
import { stepOf } from "./incoming.ts";
import { Reply } from "./reply.ts";
import { type Settings, settingsOf } from "./settings.ts";
import { type ReplyTarget, Unanswered } from "./unanswered.ts";

/** A channel's posts have no sender, so the channel itself must be listed. */
function isAllowed(
  { from, chat }: Context,
  { allowed_users: users, channel_agents: channels }: Settings,
): boolean {
  if (from) return users.includes(from.id);
  return users.length > 0 && chat?.type === "channel" && chat.id in channels;
}

/** What a message asks for, and whether it must wait for the chat's earlier ones. */
function workFor(chat: Chat): { isImmediate?: boolean; run(): Promise<unknown> } | undefined {
  const { context, around } = chat;
  const [isCommand, name = "", bot, text = ""] =
    /^\/(\w+)(?:@(\w+))?(?:\s+(.*))?$/s.exec(context.msg?.text ?? "") ?? [];
  if (!isCommand) {
    return {
      async run() {
        const step = await stepOf(context, around.settings);
        if (step) await chat.answer([...(await chat.steps()), step]);
      },
    };
  }
  if (bot !== undefined && bot.toLowerCase() !== context.me.username.toLowerCase()) return undefined;
  const command = COMMANDS.get(name.toLowerCase());
  if (!command || (command.isPrivileged && !chat.isPrivileged))
    return {
      isImmediate: true,
      run: () => chat.say(command ? "That is for privileged users." : "There is no such command. Try /help."),
    };
  return {
    isImmediate: command.isImmediate,
    async run() {
      const said = await command.run(chat, text.trim());
      if (said !== undefined) await chat.say(said);
    },
  };
}

/**
 * Has Telegram forget the updates that a killed bot took and did not confirm. Their senders are asked to send them
 * again, so to answer them too could repeat their effects.
 */
async function confirm(api: Api, cutOff: readonly ReplyTarget[]): Promise<void> {
  if (cutOff.length === 0) return;
  // Ids start anew after a quiet week, so only one that Telegram still holds is safe as an offset.
  const held = await api.getUpdates({ timeout: 0 });
  const last = held.findLast(({ update_id: id }) => cutOff.some(({ update }) => update === id));
  if (last) await api.getUpdates({ offset: last.update_id + 1, limit: 1, timeout: 0 });
}

/** Runs a bot for a leader's agents, by its `api-telegram` section, until `signal` aborts. */
export default async function telegram(
  socket: string,
  say: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const settings = settingsOf(await ask(socket, { Section: "telegram" }));
  const log = (line: string): void => say(line.replaceAll(settings.bot_token, "…"));
  const around: BotContext = { socket, settings, approvals: new Approvals(socket), log, signal };
  const queues = new Map<number, Promise<unknown>>();
  const bot = new Bot(settings.bot_token, { client: { apiRoot: settings.api_root } });
  const [botId] = settings.bot_token.split(":");
  const unanswered = new Unanswered(join(dirname(socket), `telegram-${Number(botId)}`));
  const cutOff = unanswered.list();
  // A request that may have arrived is not sent again, or an answer could be shown twice.
  bot.api.config.use(
    autoRetry({ maxRetryAttempts: 5, rethrowHttpErrors: true, rethrowInternalServerErrors: true }),
  );
  bot.catch(({ error }) => log(messageOf(error)));
  if (settings.allowed_users.length === 0)
    log(
      'Nobody is admitted yet. Write to the bot, which tells you your id, and add that under "allowed_users".',
    );

  bot.use((context, next) => {
    if (isAllowed(context, settings)) return next();
    if (context.callbackQuery) return context.answerCallbackQuery("That is not yours to answer.");
    return (
      context.chat?.type === "private" &&
      context.reply(`This bot is private. Its owner can add your id, ${context.from?.id}, to allowed_users.`)
    );
  });
  bot.on("callback_query:data", (context) =>
    around.approvals.press(context, settings.privileged_users.includes(context.from.id)),
  );
  // Nothing here is awaited: a turn that waits for a button must not hold up the update that presses it.
  bot.on(["message", "channel_post"], (context) => {
    const { id } = context.chat;
    const chat = new Chat(context, context.chat, around);
    const work = workFor(chat);
    const { update_id: update } = context.update;
    if (!work) return;
    const target = {
      update,
      chat: id,
      topic: context.msg.is_topic_message ? context.msg.message_thread_id : undefined,
    };
    if (!work.isImmediate) unanswered.add(target);
    const done = Promise.resolve(work.isImmediate ? undefined : queues.get(id))
      .then(() => (signal.aborted ? chat.say(STOPPED) : work.run()))
      .catch((error) => chat.say(signal.aborted ? STOPPED : messageOf(error)))
      .finally(() => unanswered.remove(target))
      .catch((error) => log(messageOf(error)))
      .finally(() => queues.get(id) === done && queues.delete(id));
    if (!work.isImmediate) queues.set(id, done);
  });

  signal.addEventListener("abort", () => bot.stop().catch(() => {}));
  try {
    await bot.start({
      allowed_updates: ["message", "channel_post", "callback_query"],
      async onStart({ username }) {
        await confirm(bot.api, cutOff);
        for (const target of cutOff) {
          await new Reply(bot.api, target.chat, target.topic)
            .finish(STOPPED)
            .catch((error) => log(messageOf(error)));
          unanswered.remove(target);
        }
        log(`Listening as @${username}.`);
      },
    });
  } catch (error) {
    if (signal.aborted) return;
    const isRefused = error instanceof GrammyError && [401, 404].includes(error.error_code);
    throw isRefused
      ? new GraphError("invalid-config", "Telegram refuses the bot_token. Ask @BotFather for it again.")
      : new GraphError("telegram-failed", messageOf(error).replaceAll(settings.bot_token, "…"));
  } finally {
    await Promise.all(queues.values());
  }
}
