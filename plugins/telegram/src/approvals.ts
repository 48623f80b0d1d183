import { ask, type ChatEvent } from "@graph/agents/client";
import { messageOf } from "@graph/spec/errors";
import { type Context, InlineKeyboard } from "grammy";
import { split } from "./reply.ts";

type Wait = Extract<ChatEvent, { type: "wait" }>;

/** Questions for a person, as buttons. A button's data has room for 64 bytes, so it holds only a key to this table. */
export class Approvals {
  readonly #open = new Map<string, { wait: Wait; asker: number | undefined }>();
  readonly #socket: string;

  constructor(socket: string) {
    this.#socket = socket;
  }

  async show(context: Context, wait: Wait): Promise<void> {
    const key = crypto.randomUUID();
    this.#open.set(key, { wait, asker: context.from?.id });
    const choices = wait.choices.length > 0 ? wait.choices : ["Continue"];
    const keyboard = InlineKeyboard.from(
      choices.map((choice, at) => [InlineKeyboard.text(choice, `${key} ${at}`)]),
    );
    // All of the arguments are shown, however long: nobody should approve what they cannot see.
    const parts = split(
      wait.tool ? `Allow ${wait.tool}?\n${JSON.stringify(wait.args, null, 2)}` : wait.prompt || "Go on?",
    );
    for (const [at, part] of parts.entries())
      await context.reply(part, at === parts.length - 1 ? { reply_markup: keyboard } : {});
  }

  forget(run: string | undefined): void {
    for (const [key, { wait }] of this.#open) if (wait.run === run) this.#open.delete(key);
  }

  /** Whoever sent the message may answer, and so may a privileged user. */
  async press(context: Context, isPrivileged: boolean): Promise<unknown> {
    const [key = "", position] = context.callbackQuery?.data?.split(" ") ?? [];
    const { wait, asker } = this.#open.get(key) ?? {};
    if (!wait) return context.answerCallbackQuery("That question is over.");
    if (!isPrivileged && context.from?.id !== asker)
      return context.answerCallbackQuery("That is not yours to answer.");
    this.#open.delete(key);
    const choice = wait.choices[Number(position)];
    // Not awaited: it returns only when the run next pauses or ends, which can take longer than Telegram waits.
    ask(this.#socket, {
      Answer: { run: wait.run, id: wait.id, answer: choice === undefined ? {} : { choice } },
    })
      .catch((error) => context.reply(messageOf(error)))
      .catch(() => {});
    await context.answerCallbackQuery(choice?.slice(0, 200));
    return context.editMessageReplyMarkup();
  }
}
