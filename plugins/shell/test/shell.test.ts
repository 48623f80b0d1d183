import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createRuntime, type RunResult } from "@graph/runtime";
import { toolCases } from "@graph/runtime/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isAlive } from "../../../packages/runtime/test/support.ts";
import { folderOf } from "../../files/test/support.ts";
import plugin, { openShell, type ShellConfig } from "../src/index.ts";

const sh = (script: string) => ({ program: "sh", args: ["-c", script] });

test.each(toolCases)("conformance: $name", (each) =>
  each.run(plugin, {
    config: { allow: ["cat", "sleep"] },
    calls: [
      { tool: "run", args: { program: "cat", stdin: "hi\n" }, result: { stdout: "hi", stderr: "", code: 0 } },
    ],
    failing: [{ tool: "run", args: { program: "true" } }],
    slow: [{ tool: "run", args: { program: "sleep", args: ["60"] } }],
  }),
);

test.each([[{}], [{ allow: [] }], [{ allow: [[]] }], [{ allow: "git" }], [{ allow: ["git"], timeout: 0 }]])(
  "the config %j is refused",
  (config) => expect(() => plugin(config as ShellConfig)).toThrow("The config of the shell plugin is wrong"),
);

test("only what is listed runs, under its exact name and with its first arguments", async () => {
  const shell = openShell({ allow: ["true", ["echo", "safe"]] });
  expect((await shell.run({ program: "echo", args: ["safe", "word"] })).stdout).toBe("safe word");
  for (const [program = "", ...args] of [
    ["false"],
    ["./true"],
    ["/bin/true"],
    ["true; false"],
    ["echo"],
    ["echo", "x", "safe"],
  ])
    await expect(shell.run({ program, args })).rejects.toMatchObject({ code: "not-allowed" });
  expect((await openShell({ allow: true }).run({ program: "false" })).code).toBe(1);
});

test("arguments stay text", async () => {
  const args = ["$HOME", "*", "a; b", "`b`", "$(b) > c", "'\"", ""];
  const { stdout } = await openShell({ allow: ["printf"] }).run({
    program: "printf",
    args: ["[%s]", ...args],
  });
  expect(stdout).toBe(args.map((arg) => `[${arg}]`).join(""));
});

test("a program gets its folder and its variables, and none of the process's secrets", async () => {
  vi.stubEnv("SOME_API_KEY", "hidden");
  vi.stubEnv("PATH", `.::${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const folder = folderOf({ "work/a": "" });
  const shell = openShell({ allow: ["sh"], cwd: "work", env: { GIVEN: "yes" } }, folder);
  const { stdout, ...rest } = await shell.run(
    sh('echo "$PWD [$SOME_API_KEY] $GIVEN $PATH"; echo bad >&2; exit 3'),
  );
  expect(stdout).toContain(`${join(folder, "work")} [] yes /`);
  expect(rest).toEqual({ stderr: "bad", code: 3 });
});

test("long output keeps its start and its end", async () => {
  const shell = openShell({ allow: ["sh"], max_chars: 100 });
  const { stdout } = await shell.run(sh("echo start; yes ü | head -n 7000000; echo end"));
  expect(stdout).toMatch(/^start\n[ü\n]{45}\[13999910 characters left out\][ü\n]{47}end$/);
});

test("a missing program is named", async () => {
  await expect(openShell({ allow: true }).run({ program: "no-such-program" })).rejects.toThrow(
    "There is no program",
  );
});

describe("a wrapper and the program that it started are both gone", () => {
  test.each<[string, string, Partial<RunResult>]>([
    ["success", "exit 0", { status: "ok" }],
    ["failure", "exit 1", { output: { code: 1 } }],
    ["a cancel", "wait", { status: "cancelled" }],
    [
      "a timeout",
      "echo waiting; wait",
      { error: { code: "timeout", message: expect.stringContaining("waiting") } },
    ],
  ])("after %s", async (ending, last, expected) => {
    const cwd = folderOf();
    const config = { allow: ["sh"], cwd, timeout: ending === "a timeout" ? 1 : 60 };
    const graph = {
      graph: 1,
      input: {},
      tools: { shell: { plugin: "@graph/plugin-shell", config } },
      nodes: {
        call: {
          type: "tool",
          tool: "shell.run",
          with: sh(`sleep 60 & echo $$ $! > draft; mv draft pids; ${last}`),
        },
      },
    };
    const cancel = new AbortController();
    const runtime = createRuntime();
    const running = runtime.run(graph, {}, { signal: cancel.signal });
    await vi.waitUntil(() => existsSync(join(cwd, "pids")), { timeout: 20_000 });
    if (ending === "a cancel") cancel.abort();
    expect(await running).toMatchObject(expected);
    await runtime.close();
    const pids = readFileSync(join(cwd, "pids"), "utf8").trim().split(" ");
    expect(pids).toHaveLength(2);
    await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), { timeout: 5000 });
  });
});
