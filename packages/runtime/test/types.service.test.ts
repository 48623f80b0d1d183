import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

test("strict tsc takes the programs in types/, and refuses each line that they mark", () => {
  const tsc = pathOf("../../../node_modules/.bin/tsc");
  const { stdout, status } = spawnSync(tsc, ["-p", pathOf("types")], { encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
