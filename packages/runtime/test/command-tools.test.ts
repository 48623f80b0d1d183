import { chmodSync } from "node:fs";
import { run } from "@graph/runtime";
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
  ["cat", { entry: { command: "ag-tool-absent" } }, "command-failed", /no program "ag-tool-absent"/],
])("`%s` with %o fails with %s", async (body, options, code, message) =>
  expect((await call(body, options)).error).toMatchObject({ code, message: expect.stringMatching(message) }),
);
