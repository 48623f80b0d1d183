import { randomBytes } from "node:crypto";
import { cpSync, existsSync, readFileSync, renameSync, rmSync, truncateSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { loadConfig } from "@graph/agents";
import { ask } from "@graph/agents/client";
import { createRuntime, memoryStore } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { Machine, Network } from "./machines.ts";
import { MediaServer, ogg } from "./media-server.ts";
import { calling, echo, eventually, latest, nodeScript, said, toolScript } from "./support.ts";

const COPY = { model: undefined, graph: "copy.graph.yaml" };
const files = {
  "copy.graph.yaml": 'graph: 1\nnodes:\n  out: { type: output, value: "{{ input.task }}." }\n',
};
const CHAIN = { a: { ...COPY, host: "one" }, b: { ...COPY, host: "two", inputs: ["a/out"] } };
const READER = { a: { ...COPY, host: "one" }, b: { ...COPY, host: "two" } };
const never = () => new Promise<never>(() => {});
const touch = (path: string) => utimesSync(path, new Date(), new Date());

describe("files", () => {
  test("an output appears on each host that reads it, once, and leaves the store", async () => {
    const machines = await Network.of(
      {
        ...CHAIN,
        c: { ...COPY, host: "three", inputs: ["./a/out/"] },
        d: { ...COPY, host: "one", inputs: ["a/out"] },
      },
      { files, names: ["one", "two", "three"] },
    );
    const [one, two, three] = machines;
    one.write("a/in/1.txt", "hi");
    expect(await two.outputs(1, "b/out")).toEqual(["hi.."]);
    expect(await three.outputs(1, "c/out")).toEqual(["hi.."]);
    // A file that a person drops on another machine goes to the agent's.
    three.write("a/in/2.txt", "ho");
    await Promise.all([two.outputs(2, "b/out"), three.outputs(2, "c/out"), one.outputs(2, "d/out")]);
    await one.isDelivered();
    for (const machine of machines) expect(machine.texts("a/out")).toEqual(["hi.", "ho."]);
    expect(two.names("a/out")).toEqual(one.names("a/out"));
    expect([one.names("b/out"), two.names("a/in")]).toEqual([[], []]);
  });

  test("a host that was down gets its files in order, and the store holds only so many meanwhile", {
    timeout: 200_000,
  }, async () => {
    // The first turn waits for all files, so that a second takes the rest.
    let answer!: (reply: { text: string }) => void;
    const reply = new Promise<{ text: string }>((resolve) => (answer = resolve));
    const machines = await Network.of(
      { a: { host: "one" }, b: { host: "two", inputs: ["x", "y"], max_interruptions: 0 } },
      { script: () => reply },
    );
    const [one, two] = machines;
    await two.leader.close();
    await one.leader.close();
    const texts = Array.from({ length: 520 }, (_, at) => `n${at}`);
    for (const [at, text] of texts.entries())
      one.write(`${at % 100 === 7 && at < 500 ? "y" : "x"}/${1000 - at}.txt`, text, 2000 - at);
    await one.start();
    await eventually(async () => expect(await machines.network.carried()).toHaveLength(505));
    expect((await one.all()).hosts?.[1]).toMatchObject({
      name: "two",
      state: "unreachable",
      undelivered: 520,
    });
    await two.start();
    await vi.waitFor(async () => expect((await two.status("b"))?.pending).toBe(520), {
      timeout: 150_000,
      interval: 200,
    });
    answer({ text: "ok" });
    await eventually(() => expect(said(two.chats.at(-1)).join()).toContain("n519"));
    expect(
      said(two.chats.at(-1))
        .join()
        .match(/\bn\d+/g),
    ).toEqual(texts);
    await one.isDelivered();
  });

  test("bytes arrive whole, and a file past the limit is named", async () => {
    const [one, two] = await Network.of(READER, { files });
    const bytes = randomBytes(1_300_000);
    one.write("b/in/.large", "");
    truncateSync(one.at("b/in/.large"), 32 * 2 ** 20 + 1);
    renameSync(one.at("b/in/.large"), one.at("b/in/large.txt"));
    one.write("b/in/noise.bin", bytes);
    await eventually(() => expect(two.names("b/in")).toEqual(["noise.bin"]));
    expect(readFileSync(two.at("b/in/noise.bin")).equals(bytes)).toBe(true);
    await one.isDelivered();
    expect((await two.all()).hosts?.[1].problems).toEqual([
      expect.stringMatching(/large.txt" is larger than 32 MB/),
    ]);
  });

  test("an edit replaces the copy, a touch is answered again, and a name that is taken is not", async () => {
    const [one, two] = await Network.of(READER, { files });
    two.write("b/in/q.txt", "mine");
    await two.outputs(1, "b/out");
    one.write("b/in/q.txt", "first");
    await two.outputs(2, "b/out");
    one.write("b/in/q.txt", "second");
    await two.outputs(3, "b/out");
    await one.isDelivered();
    touch(one.at("b/in/q.txt"));
    await two.outputs(4, "b/out");
    expect(two.texts("b/in")).toEqual(["mine", "second"]);

    two.write("b/in/q_1.txt", "changed here");
    await two.outputs(5, "b/out");
    one.write("b/in/q.txt", "third");
    expect(await two.outputs(6, "b/out")).toEqual([
      "mine.",
      "first.",
      "second.",
      "second.",
      "changed here.",
      "third.",
    ]);
    expect([two.texts("b/in"), one.texts("b/in")]).toEqual([["mine", "changed here", "third"], ["third"]]);
  });

  test("a record that names a path, a hidden file or another folder writes nothing", async () => {
    const machines = await Network.of(READER, { files, up: ["two"] });
    const [[one, two], { store }] = [machines, machines.network];
    await two.leader.close();
    one.write("b/in/q.txt", "hi", 5);
    await one.start();
    const { kind, value } = await eventually(
      async () => (await machines.network.carried())[0] ?? Promise.reject(new Error("Not sent")),
    );
    const changes = [
      { name: "../up.txt" },
      { name: ".env" },
      { name: ".." },
      { folder: "." },
      { name: "z.txt", data: "bm8=" },
    ];
    for (const [at, change] of changes.entries())
      await store.swapRecord(
        { kind, key: `0${at}`, value: { ...(value as object), ...change } },
        undefined,
        0,
      );
    await two.start();
    expect(await two.outputs(1, "b/out")).toEqual(["hi."]);
    expect([two.names("b/in"), two.names("b"), existsSync(two.at("q.txt"))]).toEqual([["q.txt"], [], false]);
    await two.logs(/z.txt" was damaged in the store/);
  });

  test("instructions travel only from a folder that an agent writes", async () => {
    const [one, two] = await Network.of(
      { a: { ...COPY, host: "one" }, b: { host: "two", system: ["b/system", "a/out"] } },
      { files: { ...files, "b/system/rules.md": "Be brief" } },
    );
    one.write("b/system/stale.md", "Be long");
    await one.run("Be kind");
    await two.outputs(1, "a/out");
    await one.run("hi", "b");
    expect(said(two.chats[0])).toEqual(["system: Be brief\n\nBe kind.", "user: hi"]);
  });

  test("a cycle across hosts spends max_cycle_turns and no more", async () => {
    const each = { ...COPY, max_cycle_turns: 3 };
    const [one, two] = await Network.of(
      {
        a: { ...each, host: "one", inputs: ["a/in", "b/out"] },
        b: { ...each, host: "two", inputs: ["a/out"] },
      },
      { files },
    );
    one.write("a/in/go.txt", "go");
    await one.logs(/A cycle of folders has stopped here/);
    await one.isDelivered();
    for (const machine of [one, two])
      expect([machine.texts("a/out"), machine.texts("b/out")]).toEqual([
        ["go.", "go...", "go....."],
        ["go..", "go....", "go......"],
      ]);
  });

  test("a leader that ends at any write of a transfer loses and repeats nothing", async () => {
    const [one, two] = await Network.of(READER, { files });
    const expected: string[] = [];
    // A part and a record, each before and after it is written or removed.
    for (const machine of [one, two])
      for (let step = 0; step < 4; step++) {
        let left = step;
        await new Promise<void>((reached) => {
          machine.onWrite = (kind) => kind.includes(" files ") && left-- === 0 && (reached() ?? never());
          const text = `${machine.name}${step}`.repeat(5000);
          expected.push(`${text}.`);
          one.write(`b/in/${expected.length}.txt`, text);
        });
        // So that a file which is sent again finds its first copy taken.
        if (machine === one && step === 3) await one.network.isEmptied();
        await machine.leader.close();
        await machine.start();
        await two.outputs(expected.length, "b/out");
        await one.network.isEmptied();
      }
    await one.isDelivered();
    expect(two.texts("b/out")).toEqual(expected);
    expect(two.names("b/in")).toEqual(one.names("b/in"));
  });

  test("a folder that this machine lacks, or cannot have, holds up no other", async () => {
    const [one, two] = await Network.of(READER, { files, up: [] });
    const lacking = `${two.path}-elsewhere/in`;
    one.write("blocked", "in the way");
    one.configure({ ...READER, b: { ...READER.b, inputs: [lacking, "blocked/in", "b/in"] } });
    for (const machine of [one, two]) await machine.start();
    one.write("b/in/1.txt", "hi");
    expect(await two.outputs(1, "b/out")).toEqual(["hi."]);
    expect(existsSync(lacking)).toBe(false);
  });

  test("a folder that cannot be written holds up no other", async () => {
    const [one, two] = await Network.of({ ...READER, c: { ...COPY, host: "two" } }, { files });
    rmSync(two.at("b"), { recursive: true });
    two.write("b", "in the way");
    one.write("b/in/1.txt", "held");
    await two.logs(/Files for .*b\/in wait in the store/);
    one.write("c/in/1.txt", "free");
    await two.outputs(1, "c/out");
    expect((await one.all()).hosts?.[1].problems).toEqual([expect.stringContaining("wait in the store")]);
    rmSync(two.at("b"));
    await two.ask("ReloadConfig");
    expect(await two.outputs(1, "b/out")).toEqual(["held."]);
  });

  test.for(["copied", "empty"])(
    "a colony that spreads to a machine with a %s folder answers nothing again",
    async (kind) => {
      const [one, two] = await Network.of({ a: COPY, b: { ...COPY, inputs: ["a/out"] } }, { files, up: [] });
      await one.start({ host: undefined });
      one.write("a/in/1.txt", "old");
      await one.outputs(1, "b/out");
      await one.leader.close();
      if (kind === "copied") cpSync(one.path, two.path, { recursive: true, preserveTimestamps: true });
      for (const machine of [one, two]) {
        machine.configure(CHAIN);
        await machine.start();
      }
      one.write("a/in/2.txt", "new");
      await eventually(() => expect(two.texts("b/out")).toContain("new.."));
      await one.isDelivered();
      expect(one.texts("a/out")).toEqual(["old.", "new."]);
      expect(two.texts("b/out")).toEqual(kind === "copied" ? ["old..", "new.."] : ["new.."]);
    },
  );

  test("an agent that moves takes along what it has not answered, and nothing else", async () => {
    let isDown = false;
    const [one, two] = await Network.of(
      { a: { host: "one" }, b: { host: "two" } },
      { script: (request) => (isDown ? { http: { status: 503 } } : echo(request)) },
    );
    one.write("b/in/1.txt", "answered");
    await two.outputs(1, "b/out");
    isDown = true;
    one.write("b/in/2.txt", "open");
    await two.becomes({ state: "failed", pending: 1 }, "b");
    await one.isDelivered();
    for (const machine of [one, two]) machine.configure({ a: { host: "two" }, b: { host: "one" } });
    await two.ask("ReloadConfig");
    isDown = false;
    expect(await one.outputs(1, "b/out")).toEqual(["re open"]);
    expect(two.texts("b/out")).toEqual(["re answered"]);
  });
});

describe("commands", () => {
  const AGENTS = { a: { host: "one" }, b: { host: "two" } };

  test("status, run, retry, stop, spawn, reload and shutdown reach the other host", async () => {
    let isMended = false;
    const [one, two] = await Network.of(AGENTS, {
      script: (request) =>
        latest(request) === "hang"
          ? never()
          : latest(request) === "bad" && !isMended
            ? { http: { status: 400 } }
            : echo(request),
    });
    expect(await one.run("hi", "b")).toBe("re hi");
    expect([one.texts("b/out"), two.texts("b/out")]).toEqual([[], ["re hi"]]);
    await expect(one.run("hi", "bb")).rejects.toThrow('There is no agent "bb".');

    one.write("b/in/bad.txt", "bad");
    await eventually(async () => expect((await one.status("b"))?.setAside).toHaveLength(1));
    isMended = true;
    expect(await one.ask({ Retry: { agent: "b", files: [one.at("b/in/bad.txt")] } })).toEqual({
      retried: [two.at("b/in/bad.txt")],
    });
    await two.outputs(2, "b/out");

    const hanging = expect(one.run("hang", "b")).rejects.toThrow("The turn was stopped.");
    await one.becomes({ host: "two", state: "working" }, "b");
    expect(await one.ask({ StopAgent: "b" })).toEqual({ stopped: true });
    await hanging;

    const config = { host: "two", inputs: ["a/out"], output: "c/out" };
    await one.ask({ SpawnAgent: { name: "c", config } });
    await expect(one.ask({ SpawnAgent: { name: "b", config: {} } })).rejects.toThrow("already");
    await expect(one.ask({ SpawnAgent: { name: "d", config: { host: "tow" } } })).rejects.toThrow(
      'no host "tow"',
    );
    const provider = { type: "openai", api_base: one.server.url, api_key: "secret" };
    await expect(one.ask({ SpawnAgent: { name: "d", config: { host: "two", provider } } })).rejects.toThrow(
      "A key is not sent",
    );
    await one.run("on");
    expect(await two.outputs(1, "c/out")).toEqual(["re re on"]);

    two.configure({ ...AGENTS, e: { host: "two" } });
    expect(await one.ask("ReloadConfig")).toEqual({ warnings: [], hosts: ["one", "two"] });
    await eventually(async () =>
      expect((await one.all()).hosts?.[1].problems[0]).toContain("Its config differs"),
    );
    expect((await one.all()).agents.map(({ name, host }) => `${name} ${host}`)).toEqual([
      "a one",
      "b two",
      "e two",
    ]);
    two.write("config.yaml", "agents: 3");
    expect((await one.ask("ReloadConfig")).warnings).toEqual([
      expect.stringContaining('On the host "two": '),
    ]);

    expect(await one.ask({ Shutdown: { all: true } })).toEqual({ hosts: ["one", "two"], warnings: [] });
    await Promise.all([one.leader.closed, two.leader.closed]);
  });

  test("a host that is down is named, and nothing is kept for it to do", async () => {
    const machines = await Network.of(AGENTS, { up: ["one"] });
    const [one, two] = machines;
    await expect(one.run("hi", "b")).rejects.toThrow(
      'The host "two" cannot be reached: no leader has started there with this store. Nothing was done.',
    );
    await two.start();
    await one.ask({ Shutdown: { host: "two" } });
    await two.leader.closed;
    await eventually(async () =>
      expect((await one.all()).hosts?.[1].problems[0]).toContain("its leader shut down"),
    );
    expect(await one.status("b")).toMatchObject({ host: "two", state: "unreachable" });
    await expect(one.ask({ StopAgent: "b" })).rejects.toMatchObject({ code: "host-unreachable" });
    expect((await one.ask("ReloadConfig")).warnings).toEqual([
      expect.stringContaining('"two" cannot be reached'),
    ]);
    await machines.network.isEmptied();
  });

  test("a chat streams from the other host, with its pictures, its approval and its session", async () => {
    const [one, two] = await Network.of(
      { a: { host: "one" }, b: { host: "two", tools: ["ag-tool-mark"], approve_tools: true } },
      { script: calling({ name: "mark", args: {} }), up: [] },
    );
    two.write("bin/ag-tool-mark", toolScript("mark", "pwd"));
    one.write("cat.png", randomBytes(40_000));
    for (const machine of [one, two]) await machine.start();
    const events: { type: string; text?: string }[] = [];
    const steps = [{ role: "user", content: "look", media: [one.at("cat.png")] }];
    const reply = await ask<{ text: string }>(
      one.leader.socket,
      { SessionChat: { session_id: "s", model: "b", steps } },
      (event) => {
        events.push(event);
        if (event.type === "wait")
          void one.ask({ Answer: { run: event.run, id: event.id, answer: { choice: event.choices[0] } } });
      },
    );
    expect(reply.text).toContain(two.path);
    expect(events.map(({ text }) => text ?? "").join("")).toBe(reply.text);
    expect(JSON.stringify(two.chats[0].body)).toContain(readFileSync(one.at("cat.png")).toString("base64"));
    expect(await one.ask({ SessionSteps: { session_id: "s" } })).toHaveLength(2);
    await expect(one.ask({ Answer: { run: "gone", id: "x", answer: {} } })).rejects.toThrow(
      "That turn is over.",
    );

    const hangUp = new AbortController();
    const chat = { Chat: { model: "b", scope: "t", steps: [{ role: "user", content: "again" }] } };
    await expect(
      ask(one.leader.socket, chat, ({ type }) => type === "wait" && hangUp.abort(), hangUp.signal),
    ).rejects.toThrow();
    await two.becomes({ state: "idle", chats: [] }, "b");
    await one.network.isEmptied();
  });

  test("a voice note is heard on the other host, and the speech comes back", async () => {
    const { models } = await new MediaServer().start();
    const b = { host: "two", route: { audio: "ears" }, answer_in: { speech: "voice" } };
    const [one] = await Network.of(
      { a: { host: "one" }, b },
      { rest: { models }, files: { "note.ogg": ogg("Hello") } },
    );
    const steps = [{ role: "user", content: "", media: [one.at("note.ogg")] }];
    const { media } = await one.ask({
      SessionChat: { session_id: "s", model: "b", steps, speech_format: "opus" },
    });
    expect([media[0].startsWith(one.path), readFileSync(media[0])]).toEqual([true, ogg("re Hello")]);
  });

  test("a graph's turn goes on only in its own leader", async () => {
    const graph = `graph: 1
nodes:
  ask: { type: human, prompt: Go on?, next: { go: where } }
  where: { type: command, command: [pwd], next: out }
  out: { type: output, value: "{{ results.where }}" }
`;
    const [one, two] = await Network.of(
      { a: { host: "one" }, b: { ...COPY, host: "two" } },
      { files: { "copy.graph.yaml": graph } },
    );
    one.write("b/in/1.txt", "hi");
    await one.becomes({ state: "waiting" }, "b");
    const { run, waiting } = await one.status("b");
    await eventually(async () =>
      expect(await one.network.store.get(run)).toMatchObject({ status: "paused" }),
    );
    const other = createRuntime({ store: one.network.store });
    await expect(other.resume(run, { answer: "go" })).rejects.toThrow("GRAPH_HOST");
    await one.ask({ Answer: { run, id: waiting[0].id, answer: "go" } });
    await two.outputs(1, "b/out");
  });

  test("a front end runs on its own host", async () => {
    const program = nodeScript(
      'require("fs").writeFileSync("started", process.argv.at(-1)); setInterval(() => {}, 1000);',
    );
    const [one, two] = await Network.of(AGENTS, {
      rest: { "api-own": { host: "two", word: 1 } },
      files: { "bin/ag-api-own": program },
    });
    await eventually(() => expect(two.read("started")).toBe('{"word":1}'));
    expect(existsSync(one.at("started"))).toBe(false);
  });
});

describe("which host a leader is", () => {
  test("by its name, or the machine's, and each agent has one", async () => {
    const [one] = await Network.of({ a: { host: "one" }, b: {} }, { up: [] });
    await expect(one.start()).rejects.toThrow(/"b" needs a "host"/);
    one.configure({ a: { host: "one" }, b: {} }, { default_host: "two" });
    expect((await loadConfig(one.at("config.yaml"))).agents.map(({ host }) => host)).toEqual(["one", "two"]);
    await expect(one.start({ host: undefined })).rejects.toThrow("with --host or GRAPH_HOST: one, two.");
    await expect(one.start({ host: "on" })).rejects.toThrow('The config has no host "on".');
    await expect(one.start({ runtime: { store: memoryStore() } })).rejects.toThrow(
      "need one PostgreSQL store",
    );
    one.configure({ a: { host: hostname() } });
    await one.start({ host: undefined });
    expect(one.leader.host).toBe(hostname());
    one.configure({ a: {} });
    await expect(one.ask("ReloadConfig")).rejects.toThrow("A reload cannot change");
  });

  test("a second leader for a host is refused, unless it is of another colony", async () => {
    const machines = await Network.of(CHAIN, { files });
    const [[one, two], twin] = [machines, new Machine(machines.network, "two", files)];
    twin.configure(CHAIN);
    await expect(twin.start()).rejects.toThrow(/Process \d+ on .* is the leader of the host "two"/);
    twin.configure(CHAIN, { colony: "other" });
    await twin.start();
    await one.run("hi");
    await two.outputs(1, "b/out");
    await one.isDelivered();
    expect(twin.names("a/out")).toEqual([]);
  });

  test("a leader that was cut off and replaced ends, takes nothing, and is not asked twice", async () => {
    const machines = await Network.of(READER, { files });
    const [[one, two], twin] = [machines, new Machine(machines.network, "two", files)];
    twin.configure(READER);
    two.cut();
    const asked = expect(one.run("lost", "b")).rejects.toThrow(
      /The host "two" cannot be reached: .* Nothing was done/,
    );
    one.write("b/in/1.txt", "hi");
    await eventually(async () =>
      expect((await one.all()).hosts?.[1]).toMatchObject({ state: "unreachable", undelivered: 1 }),
    );
    await twin.start();
    await asked;
    two.mend();
    expect(await two.leader.closed).toMatchObject({ code: "leader-exists" });
    expect(await twin.outputs(1, "b/out")).toEqual(["hi."]);
    expect(two.names("b/in")).toEqual([]);
  });
});
