import { expect, test } from "vitest";
import { restoreProject, SEEN } from "../../formats/test/release.ts";
import { Folder } from "./support.ts";

test("the command line shows and resumes the imported runs of 0.1.0", async () => {
  const folder = new Folder();
  folder.env.GRAPH_STORE = restoreProject(folder.path);
  expect((await folder.graph("runs", "show", "forge-ok")).stdout).toContain("noted");
  const outcomes = await Promise.all([
    folder.graph("resume", "looper-failed"),
    folder.graph("resume", "designer-cut"),
    folder.graph("resume", "forge-paused", "--set", "approved=true", "--json"),
  ]);
  expect(outcomes.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect([outcomes[0].stdout.trim(), outcomes[1].stdout.trim(), outcomes[2].json.output]).toEqual(
    ["looper-failed", "designer-cut", "forge-paused"].map((id) => SEEN[id].resumed.output),
  );
});
