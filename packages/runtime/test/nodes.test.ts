import { readFileSync } from "node:fs";
import { load, run } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { folder, graph, isAlive, onTestModel, provider, recorder, sleep, tool } from "./support.ts";

describe("gate", () => {
  const choose = async (keys, task, options = {}) =>
    (
      await run(
        graph({ gate: { type: "gate", next: { hit: [], miss: [] }, ...keys } }, onTestModel),
        task,
        options,
      )
    ).output;

  test.each([
    [{ contains: ["refund", "STRASSE"] }, "die Straße", "hit"],
    [{ contains: 500 }, "Error 500", "hit"],
    [{ contains: "café" }, "CAFE\u0301", "hit"],
    [{ contains: "refund" }, "hello", "miss"],
    [{ matches: "\\b(error|crash)\\b" }, "It CRASH ed", "hit"],
    [{ matches: "^(a+)+$" }, `${"a".repeat(5000)}!`, "miss"],
    [{ equals: "yes" }, " Yes\n", "hit"],
    [{ equals: "yes" }, "yes please", "miss"],
    [{ not_empty: true }, " \n", "miss"],
    [{ not_empty: false }, "", "hit"],
    [{ if: "size(input.task) > 2" }, "abc", "hit"],
  ])("rule %j", async (rule, task, choice) => {
    expect((await choose({ rules: [{ ...rule, choice: "hit" }], default: "miss" }, task)).choice).toBe(
      choice,
    );
  });

  test("pinned goes before rules, rules before default, and default before the model", async () => {
    const model = provider([{ choice: "hit", reason: "because" }]);
    const options = { providers: [model] };
    const rules = [{ contains: "x", choice: "hit" }];
    expect((await choose({ pinned: "miss", rules }, "x", options)).choice).toBe("miss");
    expect((await choose({ rules, default: "miss", prompt: "?" }, "y", options)).choice).toBe("miss");
    expect(model.requests).toEqual([]);
    expect(await choose({ rules, prompt: "?" }, "y", options)).toEqual({ choice: "hit", reason: "because" });
    expect(model.requests[0].output.properties.choice.enum).toEqual(["hit", "miss"]);
  });

  test("fallback covers an unusable answer, and not a model that cannot be reached", async () => {
    const keys = { prompt: "?", fallback: "miss" };
    expect((await choose(keys, "x", { providers: [provider(["perhaps"])] })).choice).toBe("miss");
    expect((await choose(keys, "x", { providers: [provider(["**Hit**."])] })).choice).toBe("hit");
    expect(await choose(keys, "x", { providers: [provider([new Error("down")])] })).toBe(null);
  });
});

describe("map", () => {
  const map = (keys, handler?) =>
    run(graph({ all: { type: "map", over: [1, 2, 3], each: { type: "code" }, ...keys } }), "go", {
      handlers: { all: handler ?? (() => 0) },
    });
  const failSecond = (_, { item }) => (item === 2 ? Promise.reject(new Error("no")) : item);

  test("runs at most max_parallel items at once", async () => {
    let [inside, most] = [0, 0];
    const { output } = await map({ over: "{{ range(9) }}", max_parallel: 2 }, async (_, { item, index }) => {
      most = Math.max(most, ++inside);
      await sleep(2);
      inside--;
      return item + index;
    });
    expect([output, most]).toEqual([[0, 2, 4, 6, 8, 10, 12, 14, 16], 2]);
  });

  test("fails with its item, unless it settles or the item is skipped", async () => {
    expect((await map({}, failSecond)).error).toMatchObject({ node: "all/1", message: "no" });
    expect((await map({ each: { type: "code", on_failure: "skip" } }, failSecond)).output).toEqual([
      1,
      null,
      3,
    ]);
    expect((await map({ settle: true }, failSecond)).output).toEqual([
      { ok: true, value: 1, error: null },
      { ok: false, value: null, error: { code: "node-failed", message: "no", node: "all/1" } },
      { ok: true, value: 3, error: null },
    ]);
  });

  test("refuses too many items, and what is no list", async () => {
    expect((await map({ over: "{{ range(101) }}" })).error.code).toBe("max-items");
    expect((await map({ over: "{{ memory.nothing }}" })).error.message).toContain("must give a list");
  });

  test("nests, and takes 20,000 items", async () => {
    const each = {
      type: "map",
      over: "{{ range(item) }}",
      each: { type: "transform", value: "{{ item * 10 }}" },
    };
    expect((await map({ each })).output).toEqual([[0], [0, 10], [0, 10, 20]]);
    expect((await map({ over: "{{ range(20000) }}", max_items: 20_000 })).output).toHaveLength(20_000);
  });
});

describe("graph", () => {
  test("a child in a file has its own folder, input, vars and visit counts, and its parent's models", async () => {
    const child = graph(
      { say: { type: "agent", prompt_file: "p.md", max_visits: 1 } },
      { input: { word: "string" }, vars: { tone: "dry" } },
    );
    const path = folder({
      "g.graph.yaml": graph(
        {
          all: {
            type: "map",
            over: ["a", "b"],
            each: { type: "graph", file: "sub/c.graph.yaml", with: { word: "{{ item }}" } },
          },
        },
        onTestModel,
      ),
      "sub/c.graph.yaml": child,
      "sub/p.md": "\uFEFF{{ input.word }}\r\n{{ vars.tone }}",
    });
    const { output } = await run(path("g.graph.yaml"), "go", {
      vars: { tone: "warm" },
      providers: [provider(({ messages }) => messages[0].content)],
    });
    expect(output).toEqual(["a\nwarm", "b\nwarm"]);
  });

  test("an inline child has its parent's input and vars, and the item", async () => {
    const each = {
      type: "graph",
      nodes: { say: { type: "output", value: "{{ input.task }} {{ vars.x }} {{ item }}" } },
    };
    expect(
      (await run(graph({ all: { type: "map", over: [7], each } }, { vars: { x: 1 } }), "go")).output,
    ).toEqual(["go 1 7"]);
  });
});

describe("code", () => {
  test.each([
    [
      "h.ts",
      'import { twice } from "./lib.ts";\nexport const go = ({ n }: { n: number }): number => twice(n);',
    ],
    ["h.mjs", "export const go = ({ n }) => n * 2;"],
    ["h.cjs", "module.exports = { go: ({ n }) => n * 2 };"],
  ])("runs %s", async (file, text) => {
    const path = folder({
      "g.graph.yaml": graph({ a: { type: "code", run: `./${file}#go`, with: { n: 21 } } }),
      [file]: text,
      "lib.ts": "export const twice = (n: number) => n * 2;",
    });
    expect((await run(path("g.graph.yaml"), "go")).output).toBe(42);
  });

  test("what is missing is found before anything runs", async () => {
    const first = vi.fn();
    const source = (keys) =>
      graph({ first: { type: "code", next: "second" }, second: { type: "code", ...keys } });
    const path = folder({
      "export.yaml": source({ run: "./h.mjs#gp" }),
      "file.yaml": source({ run: "./no.mjs#go" }),
      "h.mjs": "export const go = () => 1;",
    });
    const start = (given) => run(given, "go", { handlers: { first } });
    await expect(start(path("export.yaml"))).rejects.toMatchObject({
      code: "invalid-module",
      message: expect.stringContaining('Did you mean "go"'),
    });
    await expect(start(path("file.yaml"))).rejects.toMatchObject({ code: "missing-file" });
    await expect(start(source({}))).rejects.toMatchObject({ code: "missing-handler" });
    expect(first).not.toHaveBeenCalled();
  });

  test("a retry does not repeat a step", async () => {
    const charge = vi.fn(() => ({ receipt: 7 }));
    let attempts = 0;
    const pay = async (_, { step }) => {
      const { receipt } = await step("charge", charge);
      if (++attempts < 3) throw new Error("no");
      return receipt;
    };
    expect((await run(graph({ pay: { type: "code", retry: 2 } }), "go", { handlers: { pay } })).output).toBe(
      7,
    );
    expect(charge).toHaveBeenCalledTimes(1);
  });

  test("calls models and tools, up to max_turns", async () => {
    const options = { providers: [provider(["plain", { n: 2 }])], tools: [tool("add", ({ a, b }) => a + b)] };
    const work = async (_, context) => [
      await context.model("a"),
      await context.tool("add", {
        a: 1,
        b: (await context.model({ prompt: "b", output: { n: "integer" } })).n,
      }),
    ];
    const start = (keys) =>
      run(graph({ work: { type: "code", ...keys } }, onTestModel), "go", { ...options, handlers: { work } });
    expect(await start({ max_turns: 2 })).toMatchObject({ output: ["plain", 3], usage: { modelCalls: 2 } });
    expect(await start({ max_turns: 1 })).toMatchObject({
      error: { code: "max-turns" },
      usage: { modelCalls: 1 },
    });
    expect((await start({})).error.message).toContain('needs "model" or "max_turns"');
  });
});

describe("command", () => {
  const node = (script, ...args) => [process.execPath, "-e", script, "--", ...args];
  const start = (keys, task = "go", options = {}) =>
    run(graph({ it: { type: "command", ...keys } }), task, options);

  test("inserted text reaches the next prompt and a command's argument exactly", async () => {
    const text = '{{ inputs.x }} {y} it\'s $HOME; `id` "q" *';
    const nodes = {
      say: { type: "agent", prompt: "x", next: "repeat" },
      repeat: { type: "agent", prompt: "{{ previous }}", next: "echo" },
      echo: { type: "command", command: node("console.log(process.argv[1])", "{{ previous }}") },
    };
    const model = provider([text]);
    expect((await run(graph(nodes, onTestModel), "go", { providers: [model] })).output.stdout).toBe(text);
    expect(model.requests[1].messages).toEqual([{ role: "user", content: text }]);
  });

  test("has stdin, env and cwd, and loses only the final newline", async () => {
    const path = folder();
    const script =
      "console.log(fs.readFileSync(0, 'utf8'), process.env.A, process.cwd() + '\\n'); console.error('é')";
    const { output } = await start(
      { command: node(script), stdin: "{{ [1] }}", env: { A: "{{ 2 }}" }, cwd: "{{ input.task }}" },
      path(),
    );
    expect(output).toEqual({ stdout: `[1] 2 ${path()}\n`, stderr: "é", code: 0 });
  });

  test("fails on other codes than ok_codes, with what it printed", async () => {
    const command = node("console.log('out'); console.error('err'); process.exit(3)");
    expect((await start({ command })).error).toMatchObject({
      code: "command-failed",
      stdout: "out",
      stderr: "err",
    });
    expect((await start({ command, ok_codes: [0, 3] })).output.code).toBe(3);
  });

  test("with output, what it prints is checked JSON", async () => {
    const printing = (text) =>
      start({ command: node("console.log(process.argv[1])", text), output: { n: "integer" } });
    expect((await printing('{"n":1}')).output).toEqual({ n: 1 });
    expect((await printing("oops")).error).toMatchObject({ code: "invalid-output", stdout: "oops" });
  });

  test("a missing program, and endless output, get a plain message", async () => {
    expect((await start({ command: ["no-such-program-here"] })).error.message).toContain(
      'no program "no-such-program-here"',
    );
    const flood = node("const s = 'x'.repeat(1e6); (function more() { process.stdout.write(s, more) })()");
    expect((await start({ command: flood })).error.code).toBe("too-large");
  });

  test("a cancel ends it and its children, even if they ignore being asked", async () => {
    const path = folder();
    const stubborn = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);";
    const inner = `${stubborn} fs.writeFileSync(process.argv[1] + '.part', process.ppid + ' ' + process.pid); fs.renameSync(process.argv[1] + '.part', process.argv[1])`;
    const outer = `${stubborn} child_process.spawn(process.execPath, ['-e', process.argv[1], process.argv[2]], { stdio: 'inherit' })`;
    const stop = new AbortController();
    const running = start({ command: node(outer, inner, path("pids")) }, "go", { signal: stop.signal });
    await vi.waitFor(() => readFileSync(path("pids")), { timeout: 20_000 });
    stop.abort();
    expect((await running).status).toBe("cancelled");
    const pids = readFileSync(path("pids"), "utf8").split(" ").map(Number);
    await vi.waitFor(() => expect(pids.map(isAlive)).toEqual([false, false]));
  });
});

describe("tool", () => {
  test("gets its arguments checked, with those that the graph fixes", async () => {
    const input = {
      type: "object",
      properties: { n: { type: "integer" }, by: { type: "integer" } },
      required: ["n", "by"],
    };
    const seen = recorder();
    const start = (n) =>
      run(
        graph(
          { it: { type: "tool", tool: "scale", with: { n } } },
          { tools: { scale: { with: { by: 10 } } } },
        ),
        "go",
        { tools: [tool("scale", ({ n, by }) => n * by, input)], ...seen },
      );
    expect((await start(4)).output).toBe(40);
    expect(seen.named("tool_call")[0].args).toEqual({ n: 4 });
    expect((await start("four")).error).toMatchObject({
      code: "invalid-arguments",
      message: expect.stringContaining('"n"'),
    });
  });
});

test("a plan with a type of node from a later release is refused before it runs", async () => {
  const { plan } = await load(graph({ wait: { type: "output" } }));
  const later = { ...plan, nodes: [{ id: "wait", type: "teleport", next: [] }] };
  await expect(run({ plan: later }, "go")).rejects.toMatchObject({
    code: "newer-version",
    message: expect.stringContaining('The node "wait" has the type "teleport"'),
  });
});
