import { rmSync } from "node:fs";
import { join } from "node:path";
import { formatDiagnostic } from "@graph/spec";
import { expect, test } from "vitest";
import { folder } from "../../../runtime/test/support.ts";
import { comparable, converted, dice, entriesOf, extraEffects, observe, save } from "./compare.ts";
import { GRAPHFORGE } from "./graphforge.ts";
import { LOOP_DESIGNER } from "./loop-designer.ts";
import { LOOPER } from "./looper.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 24);
const SCRIPTS = 2;

test.each([
  ["Loop Designer", LOOP_DESIGNER],
  ["graph_looper", LOOPER],
  ["GraphForge", GRAPHFORGE],
])(
  "a random %s file and its conversion differ only as listed, and never by an effect more",
  async (name, { files, entry, vars, reply, meanings, unlistedShare, ...options }) => {
    const tally = {
      refused: 0,
      invalid: 0,
      nothingListed: 0,
      runs: 0,
      compared: 0,
      failed: 0,
      withEffects: 0,
    };
    const root = folder();
    for (let seed = 0; seed < GRAPHS; seed++) {
      const texts = files(dice(seed));
      save(
        Object.fromEntries(Object.entries(texts).map(([path, text]) => [root(join(`${seed}`, path)), text])),
      );
      const file = root(join(`${seed}`, entry));
      const { refused, errors, target, lost } = await converted(file, options.formats);
      const shown = `Seed ${seed}\n${Object.values(texts).join("\n")}\n${lost?.join("\n")}`;
      if (refused) tally.refused++;
      else if (errors.length > 0) {
        tally.invalid++;
        expect(errors.filter(({ code }) => code !== "unbounded-loop").map(formatDiagnostic), shown).toEqual(
          [],
        );
      } else {
        if (entriesOf(lost).every(({ nodes }) => nodes.length === 0)) tally.nothingListed++;
        for (let script = 0; script < SCRIPTS; script++) {
          const scripted = { ...options, reply: (call) => reply([seed, script], call) };
          const original = await observe(file, { ...scripted, vars });
          const conversion = await observe(target, scripted);
          const about = `${shown}\n${JSON.stringify([original.error, conversion.error])}`;
          expect(extraEffects(original, conversion), about).toEqual([]);
          tally.runs++;
          const [before, after] = comparable(original, conversion, lost, meanings) ?? [];
          if (!before) continue;
          expect(after, about).toEqual(before);
          tally.compared++;
          if (before.status === "failed") tally.failed++;
          if (before.effects.length > 0) tally.withEffects++;
        }
      }
      rmSync(root(`${seed}`), { recursive: true });
    }
    if (process.env.RANDOM_GRAPHS) console.log(name, tally);
    // A converter that refused or listed everything would pass all of the above.
    expect(tally.refused + tally.invalid).toBeLessThan(GRAPHS * 0.4);
    expect(tally.compared).toBeGreaterThan(tally.runs * 0.4);
    expect(tally.nothingListed).toBeGreaterThanOrEqual(Math.floor(GRAPHS * unlistedShare));
    expect(tally.failed).toBeGreaterThan(0);
  },
  60_000 + GRAPHS * 500,
);
