import { existsSync, readFileSync } from "node:fs";
import { type Diagnostic, parseDocument } from "@graph/spec";
import type { Trigger } from "@graph/spec/internal";
import { isGraphModule } from "@graph/spec/plan";

/** Finds the webhooks that several of the checked graphs have. No one file's check can. */
export class HookNames {
  readonly #owners = new Map<string, { path: string; file: string }>();

  /** `file` is how the user named the graph at `path`. */
  clashesOf(path: string, file: string, triggers: readonly Trigger[]): Diagnostic[] {
    return triggers.flatMap((trigger, index) => {
      if (!("webhook" in trigger)) return [];
      const owner = this.#owners.get(trigger.webhook) ?? { path, file };
      this.#owners.set(trigger.webhook, owner);
      if (owner.path === path) return [];
      const text = existsSync(path) && !isGraphModule(path) ? readFileSync(path, "utf8") : "";
      const place = parseDocument(text, file).document?.locate(["triggers", index, "webhook"]);
      return {
        code: "duplicate-hook",
        severity: "error",
        message: `${owner.file} has the webhook "${trigger.webhook}" too, and a server would act on neither. Rename one.`,
        ...(place ?? { file, line: 1, column: 1, sourceLine: "", length: 0 }),
      };
    });
  }
}
