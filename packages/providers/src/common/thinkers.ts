import type { Connection, ModelChunk } from "@graph/runtime";
import { type Habit, ThinkTags } from "./think-tags.ts";

/** Families whose chat templates write the opening tag. */
const STARTS_INSIDE = /deepseek-r1|r1-distill|qwq|qwen.*thinking/i;

/**
 * Remembers which models start their replies inside `<think>`. Text that was streamed cannot be taken back from a
 * listener, so theirs waits for the closing tag. Each provider instance has its own.
 */
export class Thinkers {
  readonly #habits = new Map<string, Habit>();

  /** For one reply. */
  tagsFor({ baseUrl, model, quirks }: Connection, mode = quirks?.thinkTags ?? true): ThinkTags {
    const key = JSON.stringify([baseUrl, model]);
    const habit = this.#habits.get(key) ?? { startsInside: STARTS_INSIDE.test(model) };
    this.#habits.set(key, habit);
    return new ThinkTags(mode, habit);
  }

  async *read(request: Connection, chunks: AsyncIterable<ModelChunk>): AsyncGenerator<ModelChunk> {
    const tags = this.tagsFor(request);
    for await (const chunk of chunks) for (const each of tags.read(chunk)) yield each;
  }
}
