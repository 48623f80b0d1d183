import type { GraphFile } from "@graph/server/internal";
import type { Bounds, Diagnostic, DocumentPath, Plan } from "@graph/spec";
import { useEffect, useState } from "react";
import { api } from "../../api/client.ts";

export interface Question {
  text: string;
  file: string;
  /** The other files that the graph names. Null if there is none. */
  references: Map<string, string | null>;
}

/** `path` leads to the value at fault, or to the one that names the file at fault. */
export type Problem = Diagnostic & { path?: DocumentPath };

export interface Answer {
  text: string;
  problems: Problem[];
  plan?: Plan;
  bounds?: Bounds;
  /** Files that the validator asked for, and the question lacked. */
  unread: string[];
}

export interface Checked extends Partial<Answer> {
  problems: Problem[];
  /** The plan of the latest text that had one. */
  lastPlan?: Plan;
  /** Why the validator did not run. */
  failure?: string;
}

/** Runs the validator off the main thread, one text at a time, and skips texts that are out of date by then. */
class Checker {
  readonly #worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  #waiting: Omit<Question, "references"> | undefined;
  #isBusy = false;
  references = new Map<string, string | null>();
  readonly #report: (result: Answer | Error) => void;

  constructor(report: (result: Answer | Error) => void) {
    this.#report = report;
    this.#worker.onerror = () => report(new Error("The validator could not be loaded. Reload the page."));
  }

  async check(text: string, file: string): Promise<void> {
    this.#waiting = { text, file };
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#waiting) {
      const question = this.#waiting;
      this.#waiting = undefined;
      this.#report(await this.#answer(question).catch((error: Error) => error));
    }
    this.#isBusy = false;
  }

  close(): void {
    this.#worker.terminate();
  }

  async #answer(question: Omit<Question, "references">): Promise<Answer> {
    const first = await this.#ask(question);
    if (first.unread.length === 0) return first;
    const body = { text: question.text, path: question.file };
    const { references } = await api<Pick<GraphFile, "references">>("POST", "api/validate", body);
    for (const path of first.unread) this.references.set(path, null);
    for (const [path, text] of Object.entries(references)) this.references.set(path, text);
    return this.#ask(question);
  }

  #ask(question: Omit<Question, "references">): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#worker.onmessage = ({ data }) => (data.failure ? reject(new Error(data.failure)) : resolve(data));
      this.#worker.postMessage({ ...question, references: this.references });
    });
  }
}

/** What the validator says of the text. It trails the text by a moment. */
export function useChecked(text: string, { path, references }: GraphFile): Checked {
  const [checked, setChecked] = useState<Checked>({ problems: [] });
  const [checker, setChecker] = useState<Checker>();
  useEffect(() => {
    const started = new Checker((result) =>
      setChecked(({ lastPlan }) =>
        result instanceof Error
          ? { problems: [], lastPlan, failure: result.message }
          : { ...result, lastPlan: result.plan ?? lastPlan },
      ),
    );
    setChecker(started);
    return () => started.close();
  }, []);
  useEffect(() => {
    if (checker) checker.references = new Map(Object.entries(references));
  }, [checker, references]);
  useEffect(() => void checker?.check(text, path), [checker, text, path, references]);
  return checked;
}
