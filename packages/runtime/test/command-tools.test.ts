import { chmodSync } from "node:fs";
import { run, runCommand } from "@graph/runtime";
import { expect, test } from "vitest";
import { folder, graph } from "./support.ts";

const DESCRIPTION = `{"name":"echo_text","description":"Echoes.","parameters":{"properties":{"text":{"type":"string"}},"required":["text"]}}`;

function call(body, { entry = {}, args = { text: "é; $(x)" }, description = DESCRIPTION } = {}) {
  const at = folder({
    "bin/ag-tool-echo": `#!/bin/sh\nif [ "$1" = --describe ]; then echo '${description}'; exit; fi\n${body}\n`,
    "a.graph.yaml": graph(
      { call: { type: "tool", tool: "echo", with: args } },
      { tools: { echo: { command: "./bin/ag-tool-echo", ...entry } } },
    ),
  });
  chmodSync(at("bin/ag-tool-echo"), 0o755);
  return run(at("a.graph.yaml"), "", { env: { PATH: `${at("bin")}:${process.env.PATH}` } });
}

test.each(["./bin/ag-tool-echo", "ag-tool-echo"])(
  "%s gets JSON on stdin, and stdout is its result",
  async (command) => expect((await call("cat", { entry: { command } })).output).toBe('{"text":"é; $(x)"}'),
);

test.each([
  ["echo broken >&2; exit 3", {}, "command-failed", /exited with code 3: broken/],
  ["sleep 30", { entry: { timeout: "300ms" } }, "timeout", /timeout of 0.3 s/],
  ["yes", { entry: { max_output_bytes: 500 } }, "too-large", /more than 500 bytes/],
  ["cat", { args: {} }, "invalid-arguments", /text/],
  ["cat", { description: "usage: echo" }, "invalid-tool", /must print one JSON object.*usage: echo/],
  [
    "cat",
    { description: '{"parameters":{"required":1}}' },
    "invalid-tool",
    /"echo" is not a valid JSON Schema/,
  ],
  ["cat", { entry: { command: "ag-tool-absent" } }, "command-failed", /no program "ag-tool-absent"/],
])("`%s` with %o fails with %s", async (body, options, code, message) =>
  expect((await call(body, options)).error).toMatchObject({ code, message: expect.stringMatching(message) }),
);

test.each([
  [{ argv: ["./crlf"] }, "ends in CRLF"],
  [{ argv: ["crlf"] }, "ends in CRLF"],
  [{ argv: ["./foreign"] }, '"#!/no/such/python", is not installed'],
  [{ argv: ["./plain"] }, "chmod +x"],
  [{ argv: ["./bin"] }, "not a file"],
  [{ argv: ["./plain/below"] }, "no program"],
  [{ argv: ["/no such/program"] }, "Install it"],
  [{ argv: ["git status"] }, "an item of its own"],
  [{ argv: ["/bin/sh"], cwd: "plain" }, "no folder"],
  [{ argv: ["/bin/sh", "x".repeat(3_000_000)] }, "too long"],
])("a program that cannot start says why (%#)", async ({ argv, cwd = "." }, words) => {
  const at = folder({ crlf: "#!/bin/sh\r\n", foreign: "#!/no/such/python\n", plain: "", "bin/a": "" });
  for (const name of ["crlf", "foreign"]) chmodSync(at(name), 0o755);
  const command = { argv, cwd: at(cwd), env: { PATH: at(".") } };
  await expect(runCommand(command, new AbortController().signal)).rejects.toMatchObject({
    code: "command-failed",
    message: expect.stringContaining(words),
  });
});
