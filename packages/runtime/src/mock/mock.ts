import { didYouMean } from "@graph/spec/errors";
import { type CompiledGraph, findNode, type Script, type ScriptedAnswer } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import { pathsOf } from "../scheduler/paths.ts";
import type { Visit } from "../scheduler/run.ts";

/** A run's place in a mock script. */
export class Mock {
  readonly #script: Script;
  /** By path, so that each item of a map starts at the first answer. */
  readonly #used = new Map<string, number>();

  constructor(script: Script, journal: readonly JournalEvent[] = []) {
    this.#script = script;
    for (const event of journal) {
      if (!("scripted" in event) || event.scripted === undefined) continue;
      this.moveTo(event.node, Math.max(event.scripted + 1, this.placeOf(event.node)));
    }
  }

  /** How many of its answers the path has used. */
  placeOf(path: string): number {
    return this.#used.get(path) ?? 0;
  }

  moveTo(path: string, place: number): void {
    this.#used.set(path, place);
  }

  /** The visit's next answer, if the script has any for it. */
  take(visit: Visit): { answer: ScriptedAnswer; position: number } | undefined {
    if (this.#script.size === 0) return undefined;
    const position = this.placeOf(visit.path);
    const answer = this.answerAt(visit, position);
    if (!answer) return undefined;
    this.moveTo(visit.path, position + 1);
    return { answer, position };
  }

  answerAt(visit: Visit, position: number): ScriptedAnswer | undefined {
    const answers = pathsOf(visit)
      .map((key) => this.#script.get(key))
      .find(Boolean);
    return answers?.[Math.min(position, answers.length - 1)];
  }

  /** A sentence for each key that names no node. A script may serve several graphs, so this is no error. */
  strayKeys(root: CompiledGraph): string[] {
    return [...this.#script.keys()].flatMap((key) => {
      const { missing } = findNode(root, key);
      return missing
        ? `The mock script's "${key}" names no node of this graph.${didYouMean(missing.name, missing.known)}`
        : [];
    });
  }
}
