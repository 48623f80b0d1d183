import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { processProvider } from "@graph/providers/process";
import { run } from "@graph/runtime";
import { type BackendReply, providerCases } from "@graph/runtime/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { isAlive } from "../../runtime/test/support.ts";
import { ask, failure, KEY } from "./calls.ts";

/** An executable that notes each request, which is then in `$request`, and goes on with `body`. */
function executable(body: string) {
  const dir = mkdtempSync(join(tmpdir(), "graph provider "));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const [command, log] = [join(dir, "ag-provider-test"), join(dir, "requests")];
  const script = `#!/bin/sh\ncd '${dir}'\nrequest=$(cat)\nprintf '%s\\n' "$request" >> requests\n${body}\n`;
  writeFileSync(command, script, { mode: 0o755 });
  const requests = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []);
  return { dir, command, requests, provider: processProvider({ command }) };
}

const printing = (...lines: string[]) => `cat <<'END'\n${lines.join("\n")}\nEND`;

const EMBED = `case $request in *'"embed"'*) text=\${request#*'"text":"'}; text=\${text%'"}'}; echo "E:{\\"embedding\\":[\${#text}]}"; exit; esac`;

function serve({ text = "", toolCalls = [], usage, end }: BackendReply) {
  const counts = usage && {
    input_tokens: usage.inputTokens,
    cached_tokens: usage.cachedTokens,
    output_tokens: usage.outputTokens,
  };
  const lines = [
    `J:${JSON.stringify(text)}`,
    ...toolCalls.map(({ name, args }) => `C:${JSON.stringify({ name, arguments: JSON.stringify(args) })}`),
    ...(counts ? [`U:${JSON.stringify(counts)}`] : []),
  ];
  const last = end === "cut" ? "exit 1" : end === "hang" ? "sleep 60" : "echo D";
  return executable([EMBED, printing(...lines), last].join("\n"));
}

describe("conformance", () => {
  for (const { name, needs, run } of providerCases)
    if (needs !== "length" && needs !== "statuses") test(name, () => run(serve));
});

test("it reads CRLF, blank lines and colons, and an end without D is success", async () => {
  const { provider, requests } = executable(printing("R:hm\r", "", "  T:a: b \r", "T:c"));
  expect(await ask(provider, { options: { top_p: 0.5 } })).toMatchObject({
    text: "a: b c",
    reasoning: "hm",
    finish: { reason: "stop" },
  });
  expect(JSON.parse(requests()[0] as string)).toEqual({
    type: "chat",
    request_id: 0,
    messages: [{ role: "user", content: [{ type: "text", text: "What is the weather?" }] }],
    tools: null,
    tool_choice: null,
    constraint: null,
    enable_thinking: false,
    model: "test-model",
    max_tokens: 2000,
    temperature: null,
    top_p: 0.5,
  });
});

test("only a line feed ends a line", async () => {
  const { provider } = executable(printing('J:"a\u2028b"', "T:\u2029c\rd"));
  expect((await ask(provider)).text).toBe("a\u2028b\u2029c\rd");
});

test("an image is a file that lasts as long as the request", async () => {
  const { provider, requests } = executable(
    `path=\${request#*'"file_path":"'}; echo "T:$(cat "\${path%%'"'*}")"`,
  );
  const attachments = [{ mediaType: "image/png", data: btoa("pixels") }];
  expect((await ask(provider, { messages: [{ role: "user", content: "", attachments }] })).text).toBe(
    "pixels",
  );
  expect(existsSync(JSON.parse(requests()[0] as string).messages[0].content[0].file_path)).toBe(false);
});

test.each([
  ['echo "X:refused $GRAPH_API_KEY"', /test failed: refused \[hidden\]$/],
  ["echo Loading weights", /printed "Loading weights"/],
  ["echo 'C:{broken'", /printed "C:{broken"/],
  ["echo out of memory >&2; exit 3", /ended with 3: out of memory/],
])("`%s` fails the call", async (body, message) =>
  expect((await failure(ask(executable(body).provider, { apiKey: KEY }))).message).toMatch(message),
);

test("a script saved with CRLF is told from a missing one", async () => {
  const { command, provider } = executable("");
  writeFileSync(command, "#!/bin/sh\r\necho D\r\n");
  expect(await failure(ask(provider))).toMatchObject({
    message: expect.stringContaining("CRLF"),
    unbilled: true,
  });
});

test("a missing program and a misspelt setting are named", async () => {
  const absent = await failure(ask(processProvider({ command: "ag-provider-absent" })));
  expect(absent).toMatchObject({ message: expect.stringContaining("no program"), unbilled: true });
  expect(() => processProvider({ command: "x", timout: 1 } as never)).toThrow('Did you mean "timeout"');
});

test("a timeout ends the program and what it started", async () => {
  const { dir, command } = executable("sleep 60 & echo $! > pid; wait");
  expect((await failure(ask(processProvider({ command, timeout: 0.5 })))).code).toBe("timeout");
  const pid = Number(readFileSync(join(dir, "pid"), "utf8"));
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test("a graph names it under models", async () => {
  const { dir } = executable('echo "T:$GREETING $1"');
  const graph = {
    graph: 1,
    models: { local: { command: "./ag-provider-test", model: "any", config: { args: ["there"] } } },
    nodes: { a: { type: "agent", model: "local", prompt: "Hi." } },
  };
  writeFileSync(join(dir, "a.graph.yaml"), JSON.stringify(graph));
  const { output, error } = await run(join(dir, "a.graph.yaml"), "", { env: { GREETING: "hello" } });
  expect(error ?? output).toBe("hello there");
});

test("it is told the run in its environment, and not in the request", async () => {
  const { provider, requests } = executable('echo "T:$GRAPH_RUN_ID $GRAPH_RUN_NAMESPACE"');
  const source = { graph: 1, nodes: { ask: { type: "agent", model: "test/any", prompt: "Who?" } } };
  const { output } = await run(source, "go", { providers: [provider], id: "r1", namespace: "acme" });
  expect([output, requests().join()]).toEqual(["r1 acme", expect.not.stringContaining("acme")]);
});

describe("media", () => {
  const field = (name) => `$(printf '%s' "$request" | sed 's/.*"${name}":"\\([^"]*\\)".*/\\1/')`;
  const graphOf = (command, node, input = {}) => ({
    graph: 1,
    input,
    models: { own: { command, model: "m", options: { seconds: 99, pace: 2 }, price: { per_second: 0.5 } } },
    nodes: { work: { ...node, model: "own" } },
  });

  test("a recording is a file that goes when the call ends", async () => {
    const { command, requests } = executable(
      `echo "T:$(cat "${field("file_path")}")"; echo 'U:{"seconds":3}'`,
    );
    const graph = graphOf(command, { type: "transcribe", audio: "{{ input.clip }}" }, { clip: "media" });
    const result = await run(graph, new Blob(["some words"], { type: "audio/amr" }));
    expect(result).toMatchObject({ output: "some words", usage: { cost: 1.5 } });
    const request = JSON.parse(requests()[0]);
    expect(request).toMatchObject({ type: "transcribe", model: "m", media_type: "audio/amr", pace: 2 });
    expect(existsSync(request.file_path)).toBe(false);
  });

  test("a job is asked about until it has written its file", async () => {
    const { command, requests } = executable(`case $request in
      *'"job"'*) printf frames > "${field("output_path")}"; echo 'F:{"media_type":"video/webm"}';;
      *) echo 'W:{"job":"j1"}';; esac`);
    const result = await run(
      graphOf(command, { type: "generate", make: "video", prompt: "Rain", seconds: 2 }),
      {},
    );
    expect(result).toMatchObject({
      output: { name: "work.webm", size: 6 },
      usage: { cost: 1, modelCalls: 1 },
    });
    expect(requests().map((line) => JSON.parse(line))).toMatchObject([{ seconds: 2 }, { job: "j1" }]);
  });

  test("a program that ignores the request gives no empty result", async () => {
    const { provider } = executable("echo D");
    const call = { signal: new AbortController().signal };
    const audio = { bytes: new Uint8Array(1), mediaType: "audio/wav" };
    await expect(provider.transcribe({ model: "m", audio }, call)).rejects.toThrow("does not transcribe");
    await expect(provider.generate({ model: "m", make: "image", prompt: "a" }, call)).rejects.toThrow(
      "no file",
    );
  });
});
