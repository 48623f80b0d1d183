import type { JsonObject } from "@graph/runtime";
import { type ModelEntry, splitModel } from "@graph/spec/plan";
import { CHECKS, type Check, GRADES, piecesOf, REPLY, type Verdict } from "./checks.ts";
import { changesOf } from "./entry.ts";
import { candidatesFor } from "./mends.ts";
import { mayBeFeature, type Problem, problemOf } from "./problems.ts";
import type { Subject } from "./subject.ts";
import { type Spent, type Terms, type Trial, Trials } from "./trials.ts";

export interface Finding {
  name: string;
  /** `mended` fails as given, and passes with `setting`. `absent` has nothing to try, and `untested` was not reached. */
  status: "works" | "mended" | "unsure" | "fails" | "absent" | "untested";
  detail: string;
  /** Keys of a `models` entry, with which `detail` was found. */
  setting?: JsonObject;
  /** What happened without them. */
  without?: string;
}

export interface Report {
  checks: Finding[];
  problem?: Problem;
  /** With every setting that helped. */
  entry: ModelEntry;
  spent: Spent;
}

interface Outcome extends Verdict {
  entry: ModelEntry;
  trial: Trial;
}

const MOST_CANDIDATES = 12;
/** For a model that thinks unasked, and at length. */
const ROOMY_TOKENS = 8192;

const rankOf = ({ grade }: Verdict): number => GRADES.indexOf(grade);

/** Ends the probe. */
class Halt {
  readonly problem: Problem;

  constructor(problem: Problem) {
    this.problem = problem;
  }
}

/** Tries each feature of a model in turn, and looks for settings that mend what fails. */
export class Probe {
  readonly #trials: Trials;
  readonly #made = new Map<string, Trial>();
  #entry: ModelEntry;
  #needsRoom = false;

  constructor(subject: Subject, terms: Terms) {
    this.#trials = new Trials(subject, terms);
    this.#entry = subject.entry;
  }

  async run(onCheck: (name: string) => void = () => {}): Promise<Report> {
    const findings = new Map<Check, Finding>();
    const passedWith = new Map<Check, ModelEntry>();
    let problem: Problem | undefined;
    try {
      for (const check of CHECKS) {
        onCheck(check.name);
        const finding = await this.#examine(check);
        findings.set(check, finding);
        if (finding.status === "works" || finding.status === "mended") passedWith.set(check, this.#entry);
        if (check === REPLY && finding.status === "fails") break;
      }
      // The entry that is printed must be one that has been tried.
      for (const [check, entry] of passedWith) {
        if (entry === this.#entry) continue;
        onCheck(check.name);
        const { grade, detail, trial } = await this.#decide(check);
        if (check === REPLY) this.#haltFor(trial);
        if (grade === "fails")
          findings.set(check, {
            name: check.name,
            status: "fails",
            detail: `With the later settings: ${detail}`,
          });
      }
    } catch (error) {
      if (!(error instanceof Halt)) throw error;
      problem = error.problem;
    }
    const checks = CHECKS.map(
      (check): Finding => findings.get(check) ?? { name: check.name, status: "untested", detail: "" },
    );
    return { checks, ...(problem && { problem }), entry: this.#entry, spent: this.#trials.spent };
  }

  async #examine(check: Check): Promise<Finding> {
    const { name } = check;
    const reason = check.skip?.(this.#entry);
    if (reason) return { name, status: "absent", detail: reason };
    const first = await this.#decide(check);
    const best = await this.#search(check, first);
    if (best !== first) {
      // A model answers differently each time, and a setting must not get the credit for luck.
      const again = await this.#attempt(check, first.entry, true);
      if (rankOf(again) >= rankOf(best))
        return { name, status: "unsure", detail: `Not every time. ${first.detail}` };
    } else if (check === REPLY) this.#haltFor(first.trial);
    if (best === first)
      return { name, status: first.grade === "detour" ? "works" : first.grade, detail: first.detail };
    this.#entry = best.entry;
    const status = first.grade === "detour" ? "works" : "mended";
    return {
      name,
      status,
      detail: best.detail,
      setting: changesOf(first.entry, best.entry),
      without: first.detail,
    };
  }

  /** Tries a check with the entry as it stands. Halts if a failure has nothing to do with the feature. */
  async #decide(check: Check): Promise<Outcome> {
    const outcome = await this.#attempt(check, this.#entry);
    if (check === REPLY || !problemOf(outcome.trial.error)) return outcome;
    // If a plain request still works, and this fails again, the failure belongs to the feature.
    this.#haltFor((await this.#attempt(REPLY, this.#entry, true)).trial);
    return this.#attempt(check, this.#entry, true);
  }

  /** The best outcome that a setting gives, or `first` if none is better. */
  async #search(check: Check, first: Outcome): Promise<Outcome> {
    // A named vendor's settings are known, so only an outright failure puts them in doubt.
    if (first.grade === "unsure" && splitModel(first.entry)[0] !== "openai-compatible") return first;
    const saidBy = ({ trial, detail }: Outcome): string =>
      // Not our own advice, which names settings whatever the cause.
      `${trial.error?.code ?? ""} ${detail.slice(Math.max(0, detail.indexOf("(HTTP ")))}`.trim();
    const { glance } = check;
    const isBrief = first.grade === "unsure" && glance !== undefined;
    const asked: Check = isBrief
      ? { ...check, agent: { ...check.agent, max_tokens: glance }, setsLimit: true }
      : check;
    const heard = [saidBy(first)];
    const tried = new Set<string>();
    let best = first;
    while (best.grade !== "works" && tried.size < MOST_CANDIDATES) {
      const isRefused = best.trial.error?.code === "bad-request";
      const next = candidatesFor(first.entry, check.mends, heard, isRefused).find(
        (entry) => !tried.has(JSON.stringify(entry)),
      );
      if (!next) break;
      tried.add(JSON.stringify(next));
      const outcome = await this.#attempt(asked, next);
      // A key that is refused shows only once the request is in order.
      if (check === REPLY && problemOf(outcome.trial.error)?.kind === "key") this.#haltFor(outcome.trial);
      heard.push(saidBy(outcome));
      if (rankOf(outcome) <= rankOf(best)) continue;
      const whole = isBrief ? await this.#attempt(check, next) : outcome;
      if (rankOf(whole) > rankOf(best)) best = whole;
    }
    return best;
  }

  async #attempt(check: Check, entry: ModelEntry, isAnew: boolean = false): Promise<Outcome> {
    const hasRoom = this.#needsRoom && !check.setsLimit;
    const agent = { ...check.agent, ...(hasRoom && { max_tokens: ROOMY_TOKENS }) };
    const key = JSON.stringify([check.agent, entry]);
    const trial = (!isAnew && this.#made.get(key)) || (await this.#trials.run(agent, entry));
    const { error } = trial;
    if (
      error?.code === "answer-cut" &&
      piecesOf(trial, "text").length === 0 &&
      !this.#needsRoom &&
      !check.setsLimit
    ) {
      this.#needsRoom = true;
      return this.#attempt(check, entry, true);
    }
    this.#made.set(key, trial);
    const problem = problemOf(error);
    if (problem && !mayBeFeature(problem)) throw new Halt(problem);
    const isJudged = !error || check.reads?.includes(error.code);
    return { ...(isJudged ? check.judge(trial) : { grade: "fails", detail: error.message }), entry, trial };
  }

  #haltFor({ error }: Trial): void {
    const problem = problemOf(error);
    if (problem) throw new Halt(problem);
  }
}
