import { chmodSync } from "node:fs";
import { join } from "node:path";
import { check } from "@graph/spec";
import { afterAll, expect, test, vi } from "vitest";
import { Environment, ProcessEnvironment } from "../src/secrets/environment.ts";
import { folder, graph } from "./support.ts";

// These run the code that is meant for Windows on another system. They show its logic, and not that it works there.

const { platform } = process;
afterAll(() => void Object.defineProperty(process, "platform", { value: platform }));

test("a graph on a drive has the plan that it has elsewhere", async () => {
  const planAt = async (file, root, child) => {
    const files = {
      [`${root}/sub/child.yaml`]: JSON.stringify(graph({ a: { type: "code", run: "../code.ts#a" } })),
      [`${root}/code.ts`]: "",
    };
    const source = graph({ child: { type: "graph", file: child } });
    return check(source, { file, read: (path) => files[path] });
  };
  const expected = await planAt("/my work/main.yaml", "/my work", "sub/child.yaml");
  expect(expected.diagnostics).toEqual([]);
  for (const child of ["sub/child.yaml", ".\\sub\\child.yaml", "C:\\my work\\sub\\child.yaml"])
    expect(await planAt("c:\\my work\\main.yaml", "C:/my work", child)).toEqual(expected);
});

test("a variable is found, and hidden, in whatever case the system finds it", () => {
  const upper = (name) => String(name).toUpperCase();
  const variables = new Proxy(
    { SECRET: "a long secret" },
    {
      get: (target, name) => target[upper(name)],
      getOwnPropertyDescriptor: (target, name) => Object.getOwnPropertyDescriptor(target, upper(name)),
    },
  );
  const environment = new Environment(["Secret"], new ProcessEnvironment(variables));
  const reference = ["$", "{Secret}"].join("");
  expect(environment.expand(reference)).toBe("a long secret");
  expect(environment.hide("a long secret")).toBe(reference);
});

test("a batch file is started through the system's shell, unless an argument could break out", async () => {
  const at = folder({ "bin/npm.cmd": "", "cmd.exe": '#!/bin/sh\nprintf "%s " "$@" "$CHOICE"' });
  chmodSync(at("cmd.exe"), 0o755);
  vi.stubEnv("comspec", at("cmd.exe"));
  Object.defineProperty(process, "platform", { value: "win32" });
  const { runCommand } = await import("../src/platform/node-command.ts");
  const npm = (...args) =>
    runCommand(
      { argv: ["npm.cmd", ...args], env: { Path: join(at(), "bin"), CHOICE: "first", Choice: "last" } },
      new AbortController().signal,
    );
  expect((await npm("test", 'a" & b')).stdout).toContain('npm.cmd" "test" "a"" & b"" last');
  await expect(npm("a\nb")).rejects.toThrow(/^Cannot run "npm.cmd": .*line breaks/);
});
