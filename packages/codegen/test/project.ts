import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { compileFile, write } from "@graph/codegen";
import { afterAll } from "vitest";

export const ROOT = join(import.meta.dirname, "../../..");
const made: string[] = [];
afterAll(() => {
  for (const folder of made) rmSync(folder, { recursive: true, force: true });
});

/** A user's folder. With `isInstalled` it has this repository's packages, and the graphs in `graphs/`. */
export function project(files: Record<string, string> = {}, { isInstalled = false } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "graph compile é-")));
  made.push(root);
  const at = (path: string): string => join(root, path);
  const put = (more: Record<string, string>): void => {
    for (const [path, text] of Object.entries(more)) {
      mkdirSync(dirname(at(path)), { recursive: true });
      writeFileSync(at(path), text);
    }
  };
  if (isInstalled) {
    symlinkSync(join(ROOT, "node_modules"), at("node_modules"), "junction");
    cpSync(join(import.meta.dirname, "graphs"), root, { recursive: true });
    put({ "package.json": '{ "type": "module" }\n' });
  }
  put(files);
  const text = (path: string): string => readFileSync(at(path), "utf8");
  return {
    root,
    at,
    put,
    text,
    async compile(graphs: string[], { out = "generated", dryRun = false, ...options } = {}) {
      const compiled = await Promise.all(
        graphs.map((file) => compileFile(at(file), { ...options, out: at(out) })),
      );
      return write(compiled, { dryRun });
    },
    /** Every file and folder, with its text. */
    contents: (): Record<string, string | null> =>
      Object.fromEntries(
        readdirSync(root, { recursive: true, withFileTypes: true }).map((entry) => {
          const path = relative(root, join(entry.parentPath, entry.name));
          return [path, entry.isFile() ? text(path) : null];
        }),
      ),
    tool(name: string, args: string[], folder = ".") {
      const program = join(ROOT, "node_modules/.bin", name);
      const { status, stdout, stderr } = spawnSync(program, args, { cwd: at(folder), encoding: "utf8" });
      return { status, output: stdout + stderr };
    },
  };
}

/** The stubs of `review.graph.yaml` and `forge.yaml`, filled in. */
export const FILLED = {
  "generated/review/nodes/score.ts": `import type { ScoreArgs, ScoreContext, ScoreResult } from "../types.js";
export function score({ words, said }: ScoreArgs, { update, results, input }: ScoreContext): ScoreResult {
  update({ notes: said ?? "first", best: words });
  return { points: results.count.words + input.limit, choice: said === null ? "ask" : "pass" };
}`,
  "generated/review/tidy/nodes/score.ts": `import type { TidyScoreArgs, TidyScoreResult } from "../../types.js";
export const score = ({ text }: TidyScoreArgs): TidyScoreResult => ({ text: text.toUpperCase() });`,
  "generated/review/tools/lookup.ts": `import type { LookupToolArgs } from "../types.js";
export const lookup = ({ word }: LookupToolArgs) => word.length;`,
  "generated/review/reducers/best.ts": `import type { BestValue } from "../types.js";
export const highest = (current: BestValue, written: unknown): BestValue => Math.max(current, Number(written));`,
  "generated/forge/nodes/plan.ts": `import type { PlanArgs, PlanResult } from "../types.js";
export const plan = ({ messages, rounds = 0 }: PlanArgs): PlanResult =>
  ({ topics: messages[0]?.content.split(" ") ?? [], rounds: rounds + 1 });`,
  "generated/forge/nodes/dig.ts": `import type { DigArgs, DigResult } from "../types.js";
export const dig = ({ topic }: DigArgs): DigResult => ({ found: [topic.toUpperCase()] });`,
  "generated/forge/nodes/sum_up.ts": `import type { SumUpResult } from "../types.js";
export const sum_up = (): SumUpResult => ({ messages: "done" });`,
  "generated/forge/routers/again.ts": `import type { AgainArgs, AgainResult } from "../types.js";
export const again = ({ rounds }: AgainArgs): AgainResult => (rounds === 2 ? "enough" : "more");`,
  "generated/forge/reducers/joined.ts": `import type { FoundValue } from "../types.js";
export const joined = (current: FoundValue, written: FoundValue): FoundValue => [...current, ...written];`,
};
