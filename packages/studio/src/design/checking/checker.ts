import type { Checked as Review } from "@graph/server/internal";
import type { Bounds, Plan } from "@graph/spec";
import { useEffect, useState } from "react";
import { ApiError } from "../../api/client.ts";
import type { OpenFile } from "../context.ts";
import type { Problem } from "./problem.ts";
import { review, reviewProblems } from "./review.ts";

export interface Question {
  text: string;
  file: string;
  /** The other files that the graph names. Null if there is none. */
  references: Map<string, string | null>;
  /** The server's check, where the page cannot make its own. */
  verdict?: Pick<Review, "plan" | "diagnostics">;
}

export interface Answer {
  text: string;
  problems: Problem[];
  plan?: Plan;
  bounds?: Bounds;
  /** Files that the validator asked for, and the question lacked. */
  unread: string[];
  /** The graphs that include this one. */
  readers?: string[];
  /** Why the checks are not complete. */
  failure?: string;
}

export interface Checked extends Partial<Answer> {
  problems: Problem[];
  /** The plan of the latest text that had one. */
  lastPlan?: Plan;
}

/** Only the server can run a child that is written in TypeScript. */
const includesCode = ({ problems }: Answer): boolean =>
  problems.some(({ code }) => code === "invalid-module");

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
    const { text, file } = question;
    let answer = await this.#ask(question);
    if (!answer.plan && answer.unread.length === 0 && !includesCode(answer)) return answer;
    try {
      const reviewed = await review(text, file);
      if (answer.unread.length > 0) {
        for (const path of answer.unread) this.references.set(path, null);
        for (const [path, found] of Object.entries(reviewed.references)) this.references.set(path, found);
        answer = await this.#ask(question);
      }
      if (includesCode(answer)) answer = await this.#ask({ ...question, verdict: reviewed });
      const problems = [...answer.problems, ...reviewProblems(text, file, reviewed)];
      return { ...answer, problems, readers: reviewed.readers.map(({ path }) => path) };
    } catch (error) {
      if (!(error instanceof ApiError) || answer.unread.length > 0) throw error;
      return { ...answer, failure: error.message };
    }
  }

  #ask(question: Omit<Question, "references">): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#worker.onmessage = ({ data }) => (data.failure ? reject(new Error(data.failure)) : resolve(data));
      this.#worker.postMessage({ ...question, references: this.references });
    });
  }
}

/** What the validator and the server say of the text. It trails the text by a moment. */
export function useChecked(text: string, { path, references }: OpenFile): Checked {
  const [checked, setChecked] = useState<Checked>({ problems: [] });
  const [checker, setChecker] = useState<Checker>();
  useEffect(() => {
    const started = new Checker((result) =>
      setChecked(({ lastPlan, readers }) =>
        result instanceof Error
          ? { problems: [], lastPlan, readers, failure: result.message }
          : { readers, ...result, lastPlan: result.plan ?? lastPlan },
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
