import { spawnSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "./project.ts";

test("the example app's turbo build compiles its graph, and its tests fail on drift", () => {
  const app = project({}, { isInstalled: true });
  cpSync(join(ROOT, "examples/build-pipeline"), app.root, { recursive: true });
  const PATH = [join(ROOT, "node_modules/.bin"), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1" };
  const shell = (line: string) => {
    const { status, stdout, stderr } = spawnSync(line, { cwd: app.root, env, shell: true, encoding: "utf8" });
    return [status, stdout + stderr];
  };
  const turbo = (task: string) => shell(`turbo ${task} --cache=local:r`);

  rmSync(app.at("generated/build-pipeline/graph.ts"));
  expect(turbo("test")).toEqual([1, expect.stringContaining("missing generated/build-pipeline/graph.ts")]);
  expect(turbo("build")).toEqual([0, expect.any(String)]);
  expect(shell('node dist/main.js "chore: tidy"')).toEqual([0, "Nothing to release.\n"]);
  expect(turbo("test")).toEqual([0, expect.stringContaining("3 passed")]);

  const file = "build-pipeline.graph.yaml";
  app.put({ [file]: app.text(file).replaceAll("commits", "subjects") });
  expect(turbo("build")[1]).toMatch(
    /classify\.ts.*'commits' does not exist.*main\.ts.*'commits' does not exist/s,
  );
}, 120_000);
