import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  accept,
  BIN,
  CONFORMANCE,
  connect,
  eventually,
  folder,
  GENERATIONS,
  graph,
  overStdio,
  runOf,
  textOf,
} from "./support.ts";

const execute = promisify(execFile);

const FILES = {
  "code.mjs": `import { execFileSync } from "node:child_process";
    import { appendFileSync, existsSync, writeSync } from "node:fs";
    import { setTimeout as sleep } from "node:timers/promises";
    console.log("Loaded.");
    export function pay({ amount }) {
      console.log("Paying.");
      writeSync(1, "A logger's line.\\n");
      execFileSync("echo", ["A child's line."], { stdio: "inherit" });
      appendFileSync("paid", "x");
      return { paid: amount };
    }
    export async function wait() {
      while (!existsSync("go")) await sleep(20);
      return "Worth the wait.";
    }`,
  "refund.json": graph(
    "refund",
    { pay: { type: "tool", tool: "pay", with: { amount: 120 } } },
    { tools: { pay: { run: "./code.mjs#pay", approve: true } }, output: { paid: "number" } },
  ),
  "slow.json": graph("slow", {
    pay: { type: "code", run: "./code.mjs#pay", with: { amount: 1 }, next: "wait" },
    wait: { type: "code", run: "./code.mjs#wait" },
  }),
};

async function overHttp(path, ...args) {
  const child = spawn(process.execPath, [BIN, "mcp", "--http", "--port", "0", ...args], { cwd: path() });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    expect(await exited).toEqual([0, null]);
  });
  let printed = "";
  child.stderr.on("data", (text) => {
    printed += text;
  });
  await eventually(() => expect(printed).toContain("/mcp"));
  return /http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(printed)[0];
}

describe.each(GENERATIONS)("a client of %s", (generation) => {
  const overOpenHttp = (path, ...args) => overHttp(path, "--no-token", ...args);

  test.each([overStdio, overOpenHttp])("approves a call whose code logs, %o", async (over) => {
    const path = folder(FILES);
    const person = () => accept({ choice: "approve" });
    const { call, errors } = await connect(generation, await over(path, "refund.json", "slow.json"), {
      person,
    });
    const results = await Promise.all([call("refund"), call("refund")]);
    expect(results.map((result) => result.structuredContent)).toEqual([{ paid: 120 }, { paid: 120 }]);
    expect(readFileSync(path("paid"), "utf8")).toBe("xx");
    expect(errors).toEqual([]);
  });

  test("that leaves in the middle of a run gets its result from the next process", async () => {
    const path = folder(FILES);
    const first = await connect(generation, overStdio(path, "slow.json", "--wait", "1"));
    const { id, status } = runOf(await first.call("slow"));
    expect(status).toBe("running");
    await eventually(() => expect(existsSync(path("paid"))).toBe(true));
    await first.client.close();
    writeFileSync(path("go"), "");
    const { call } = await connect(generation, overStdio(path, "slow.json"));
    expect((await call("get_run", { id })).structuredContent.output).toBe("Worth the wait.");
    expect(readFileSync(path("paid"), "utf8")).toBe("x");
  });
});

test("stdout has only protocol, and the command ends with its input", async () => {
  const path = folder({ ...FILES, go: "" });
  const running = execute(process.execPath, [BIN, "mcp", "slow.json"], { cwd: path() });
  const { stdin, stdout } = running.child;
  stdin.write(
    `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "slow" } })}\n`,
  );
  await once(stdout, "data");
  stdin.end();
  const printed = await running;
  expect(textOf(JSON.parse(printed.stdout).result)).toBe("Worth the wait.");
  expect(printed.stderr).toContain("Paying.\nA logger's line.\nA child's line.");
});

test("the command ends cleanly if its client leaves before it has started", async () => {
  const running = execute(process.execPath, [BIN, "mcp", "slow.json", "./slow.json"], {
    cwd: folder(FILES)(),
  });
  running.child.stdin.end();
  expect(await running).toEqual({ stdout: "", stderr: "Serving slow over stdio\n" });
});

test("over HTTP the command makes a token, and keeps it in the working folder", async () => {
  const path = folder(FILES);
  const url = await overHttp(path, "refund.json");
  await expect(connect("2025", url)).rejects.toMatchObject({ code: 401 });
  const headers = { Authorization: `Bearer ${readFileSync(path(".graph/mcp.token"), "utf8").trim()}` };
  expect((await connect("2025", url, { headers })).tools[0].name).toBe("refund");
});

test("the command in a paused result answers it from any folder", async () => {
  const path = folder(FILES);
  const headers = { Authorization: "Bearer opensesame" };
  const url = await overHttp(path, "refund.json", "--token", "opensesame");
  await expect(connect("2025", url)).rejects.toMatchObject({ code: 401 });
  const { call } = await connect("2025", url, { headers });
  const paused = await call("refund");
  const [command] = /(?<=^ {2}).* resume .*=approve.*/m.exec(textOf(paused));
  await execute("sh", ["-c", command], { cwd: folder()() });
  expect((await call("get_run", runOf(paused))).structuredContent.output).toEqual({ paid: 120 });
});

test.each([
  [["absent.json"], "absent.json"],
  [["slow.json", "--model", "opnai/x"], 'Did you mean "openai"?'],
  [["slow.json", "--model", "gpt"], "neither provider/model nor an alias"],
  [["slow.json", "--port", "0"], "are for --http"],
  [["slow.json", "--no-token"], "are for --http"],
  [["slow.json", "--http", "--no-token", "--allow-host", "graphs.test"], "Leave out --no-token"],
  [["slow.json", "--http", "--port", "0", "--token", ""], "A token must be"],
])("graph mcp %j is refused", async (args, words) => {
  const failure = await execute(process.execPath, [BIN, "mcp", ...args], { cwd: folder(FILES)() }).catch(
    (error) => error,
  );
  expect(failure).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(words) });
});

// The suite's other scenarios need resources, prompts, sampling, logging, results that are not JSON,
// or schema keywords that a graph's fields do not have.
const SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  "tools-call-simple-text",
  "tools-call-error",
  "tools-call-with-progress",
  "tools-call-elicitation",
  "elicitation-sep1034-defaults",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];

test("the conformance scenarios for a server of tools pass", { timeout: 180_000 }, async () => {
  expect(existsSync(join(CONFORMANCE, "conformance")), "Run scripts/mcp-conformance-setup.sh.").toBe(true);
  const say = { type: "output", value: "This is a simple text response for testing." };
  const asking = (name, form) =>
    graph(`test_elicitation_${name}`, { ask: { type: "human", prompt: "Well?", form } });
  const graphs = [
    asking("sep1034_defaults", {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "active|inactive|pending", default: "active" },
      verified: { type: "boolean", default: true },
    }),
    graph("test_simple_text", { say }),
    graph("test_error_handling", { stop: { type: "output", fail: "On purpose." } }),
    graph("test_tool_with_progress", {
      first: { type: "transform", value: 1, next: "say" },
      say: { ...say, delay: 0.1 },
    }),
    graph(
      "test_elicitation",
      {
        ask: { type: "human", prompt: "{{ input.message }}", form: { username: "string", email: "string" } },
      },
      { input: { message: "string" } },
    ),
  ];
  const files = Object.fromEntries(graphs.map((source) => [`${source.name}.json`, source]));
  const path = folder(files);
  const url = await overHttp(path, "--no-token", ...Object.keys(files));
  for (const scenario of SCENARIOS) {
    const args = [join(CONFORMANCE, "conformance"), "server", "--url", url, "--scenario", scenario];
    const { stdout } = await execute(join(CONFORMANCE, "node"), args, { cwd: path() }).catch(
      (error) => error,
    );
    expect.soft(stdout, scenario).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  }
});
