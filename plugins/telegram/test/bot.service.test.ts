import { spawn } from "node:child_process";
import { once } from "node:events";
import telegram from "@graph/plugin-telegram";
import { expect, onTestFinished, test } from "vitest";
import { MediaServer, ogg, png, wordsIn } from "../../../packages/agents/test/media-server.ts";
import { calling, echo, eventually, Home, latest, said } from "../../../packages/agents/test/support.ts";
import type { Script } from "../../../packages/providers/test/strict/server.ts";
import { BotApi, TOKEN } from "./bot-api.ts";

const [OWNER, MEMBER, STRANGER] = [1, 2, 3];

async function start(
  script: Script,
  settings: object = {},
  agents: Record<string, object> = { api: {} },
  models: object = {},
) {
  const api = await new BotApi().start();
  const section = { bot_token: TOKEN, api_root: api.url, allowed_users: [MEMBER], privileged_users: [OWNER] };
  // The test runs the bot, and not the leader.
  const home = await new Home().lead(script, agents, {
    models,
    "api-telegram": { enabled: false, ...section, stream_poll_interval_ms: 0, ...settings },
  });
  const stop = new AbortController();
  const ended = telegram(home.leader.socket, (line) => home.log.push(line), stop.signal);
  onTestFinished(() => stop.abort() ?? ended.catch(() => {}));
  await Promise.race([ended, home.logs(/Listening as @test_bot/)]);

  /** Gives the bot's next message. */
  async function tell(user: number, content: string | object, chat = user): Promise<string> {
    const count = api.messages.length;
    api.write(user, content, chat);
    await eventually(() => expect(api.messages.length).toBeGreaterThan(count));
    return api.messages[count].text;
  }
  return { api, home, tell, stop: () => stop.abort() ?? ended };
}

test("nobody is admitted until users are listed", async () => {
  const { home, tell } = await start(echo, { allowed_users: null, privileged_users: null });
  expect(await tell(STRANGER, "hi")).toContain("add your id, 3, to allowed_users");
  expect(await tell(STRANGER, "/status")).toContain("private");
  expect([home.chats, home.log.join().includes("Nobody is admitted")]).toEqual([[], true]);
});

test("a wrong token is named, and not quoted", async () => {
  await expect(start(echo, { bot_token: "1:wrong" })).rejects.toThrow(
    /^Telegram refuses the bot_token\. [^:]*$/,
  );
});

test("each chat has its own agent and history, which outlasts the leader", async () => {
  const { home, tell } = await start(
    echo,
    { group_agents: { "-5": "crowd" } },
    { api: {}, crowd: { prompt: "A group." } },
  );
  expect(await tell(MEMBER, "*one_ <b>")).toBe("re *one_ <b>");
  await tell(MEMBER, "two", -5);
  await home.leader.close();
  await home.start();
  await tell(MEMBER, "three");
  expect(home.chats.slice(1).map(said)).toEqual([
    ["system: A group.", "user: two"],
    ["user: *one_ <b>", "assistant: re *one_ <b>", "user: three"],
  ]);
});

test("a message that fails is kept from later turns, and one that meets an outage is not", async () => {
  let isDown = false;
  const { home, tell } = await start((request) =>
    isDown || said(request).join().includes("BAD") ? { http: { status: isDown ? 500 : 400 } } : echo(request),
  );
  expect(await tell(MEMBER, "BAD")).toContain("There is no answer");
  isDown = true;
  expect(await tell(MEMBER, "one")).toContain("There is no answer");
  isDown = false;
  await tell(MEMBER, "two");
  expect(
    said(home.chats.at(-1))
      .join()
      .match(/BAD|one|two/g),
  ).toEqual(["one", "two"]);

  home.write("api/in/order.txt", "BAD");
  await home.becomes({ state: "failed" }, "api");
  expect(await tell(OWNER, "/status")).toBe("api: failed, 1 set aside (order.txt)");
});

test("the largest size of a photo reaches the model", async () => {
  const { api, home, tell } = await start({ text: "Seen." });
  api.files.large = "jpeg";
  await tell(MEMBER, { caption: "Look", photo: [{ file_id: "small" }, { file_id: "large" }] });
  expect(JSON.stringify(home.chats[0].body)).toContain(`data:image/jpeg;base64,${btoa("jpeg")}`);
});

test("a voice note is heard, and answered with one, or with what Telegram does take", async () => {
  const media = await new MediaServer().start();
  const agent = { route: { audio: "ears" }, answer_in: { speech: "voice" } };
  const { api, home, tell } = await start(echo, {}, { api: agent }, media.models);
  const sent = (count: number) =>
    eventually(() => {
      expect(api.uploads).toHaveLength(count);
      return api.uploads[count - 1];
    });
  api.files.note = ogg("**One**. Two.").toString();
  expect(await tell(MEMBER, { voice: { file_id: "note", duration: 1 } })).toBe("re **One**. Two.");
  expect(await sent(1)).toEqual({ method: "sendVoice", chat: MEMBER, bytes: ogg("re One.\nTwo.") });

  media.hasOpus = false;
  await tell(MEMBER, "This is converted. ".repeat(50));
  expect([(await sent(2)).method, api.refusals]).toEqual(["sendVoice", []]);
  api.forbidsVoice = true;
  await tell(MEMBER, "three");
  const { method, bytes } = await sent(3);
  expect([method, wordsIn(bytes)]).toEqual(["sendDocument", "re three"]);

  media.before = () => 503;
  expect(await tell(MEMBER, "four")).toBe("re four");
  await eventually(() => expect(api.messages.at(-1)?.text).toContain("The speech could not be made"));
  expect([said(home.chats[3])[0], media.asked.transcribe.length]).toEqual(["user: **One**. Two.", 1]);
});

test("a picture is sent as a photo, and an agent without a transcriber says so", async () => {
  const media = await new MediaServer().start();
  const { api, tell } = await start(echo, {}, { api: { answer_in: { image: "painter" } } }, media.models);
  api.files.note = ogg("Hello").toString();
  expect(await tell(MEMBER, { voice: { file_id: "note", mime_type: "audio/ogg" } })).toContain(
    "cannot listen",
  );
  expect(await tell(MEMBER, "a fox")).toBe("re a fox");
  await eventually(() =>
    expect(api.uploads).toEqual([{ method: "sendPhoto", chat: MEMBER, bytes: png("re a fox") }]),
  );
});

test("an answer grows by edits, and /stop ends it", async () => {
  const { api, tell } = await start({ text: "So far", cut: "hang" }, { stream_poll_interval_ms: 20 });
  api.write(OWNER, "hi");
  await eventually(() => expect(api.messages).toMatchObject([{ text: "So far" }]));
  expect(await tell(OWNER, "/stop")).toBe("Stopped.");
  await eventually(() => expect(api.messages[0].text).toContain("The turn was stopped."));
  expect(api.refusals).toEqual([]);
});

test("when the bot stops, each message that it has taken gets a reply", async () => {
  const { api, home, stop } = await start({ text: "So far", cut: "hang" }, { stream_poll_interval_ms: 20 });
  api.write(MEMBER, "one");
  api.write(MEMBER, "two");
  await eventually(() => expect(home.chats).toHaveLength(1));
  await stop();
  expect(api.messages.map(({ text }) => text)).toEqual(
    Array(2).fill(expect.stringContaining("Send that again")),
  );
});

test("after a kill, the next bot replies to each message that was taken and not answered", async () => {
  const { api, home, tell, stop } = await start((request) =>
    latest(request) === "quick" ? echo(request) : { text: "So far", cut: "hang" },
  );
  await stop();
  const script = `import telegram from "@graph/plugin-telegram";
    await telegram(process.argv[1], () => {}, new AbortController().signal);`;
  const flags = ["--conditions=@graph/source", "--import=tsx", "--input-type=module"];
  const killed = spawn(process.execPath, [...flags, "-e", script, home.leader.socket], { stdio: "inherit" });
  onTestFinished(() => void killed.kill("SIGKILL"));
  await tell(MEMBER, "quick");
  api.write(MEMBER, "slow");
  await eventually(() => expect(home.chats).toHaveLength(2));
  killed.kill("SIGKILL");
  await once(killed, "exit");
  // As if it was killed before its next poll, so that Telegram still holds "slow".
  api.confirmed = 1;

  for (let starts = 2; starts <= 3; starts++) {
    const next = new AbortController();
    const ended = telegram(home.leader.socket, (line) => home.log.push(line), next.signal);
    await eventually(() =>
      expect(home.log.filter((line) => line.includes("Listening as"))).toHaveLength(starts),
    );
    next.abort();
    await ended;
  }
  expect(api.messages.map(({ text }) => text)).toEqual([
    "re quick",
    expect.stringContaining("Send that again"),
  ]);
  expect([home.chats.length, api.confirmed]).toEqual([2, 2]);
});

test("a long answer is split between characters, and waits when Telegram says so", async () => {
  const text = `a${"😀".repeat(5000)}`;
  const { api } = await start({ text });
  api.busy = 1;
  api.write(MEMBER, "hi");
  await eventually(() => expect(api.messages.map((message) => message.text).join("")).toBe(text));
  expect([api.messages.length, api.refusals]).toEqual([3, []]);
});

test("an approval is a pair of buttons, for whoever asked", async () => {
  const { api, tell } = await start(
    calling({ name: "list_directory", args: { path: "api/in" } }),
    { allowed_users: [MEMBER, 4] },
    { api: { tools: ["ag-tool-ls"], approve_tools: true } },
  );
  expect(await tell(MEMBER, "hi", -5)).toMatch(/^Allow list_directory\?.*"path": "api\/in"/s);
  for (const user of [STRANGER, 4, MEMBER]) api.press(user, "approve");
  await eventually(() => expect(api.messages[1]?.text).toContain("The folder is empty."));
  await eventually(() => expect(api.messages[0].reply_markup).toBeUndefined());
  expect(api.toasts).toEqual(["That is not yours to answer.", "That is not yours to answer.", "approve"]);
});

test("the commands", async () => {
  let count = 0;
  const { home, tell } = await start((request) => ({ text: `${latest(request)} ${++count}` }));
  const exchanges: [number, string, string | RegExp][] = [
    [MEMBER, "/start", /\/tree(?!.*\/reload)/s],
    [MEMBER, "/status", "That is for privileged users."],
    [MEMBER, "/persist", "Your request is in the leader's log."],
    [MEMBER, "/config@test_bot", "Agent: api\nChat: 2\nUser: 2"],
    [MEMBER, "/wat", "no such command"],
    [OWNER, "/help", "/reload"],
    [OWNER, "one", "one 1"],
    [OWNER, "/retry", "one 2"],
    [OWNER, "/branches", "1. one 1\n2. one 2 (current)"],
    [OWNER, "/branches 1", "Now on branch 1."],
    [OWNER, "/be Be kind.", "Added."],
    [OWNER, "/system", "Be kind."],
    [OWNER, "two", "two 3"],
    [OWNER, "/back", "Took back: two"],
    [OWNER, "/tree", /^1\. system: Be kind\.\n2\. user: one\n3\. assistant: one 1$/],
    [OWNER, "/persist", "Kept in"],
    [OWNER, "/reset", "cleared"],
    [OWNER, "/tree", "Nothing has been said."],
    [OWNER, "/delete", "removed"],
    [OWNER, "/status", "api: idle"],
    [OWNER, "/run api from folders", "from folders 4"],
    [OWNER, "/run nobody", 'There is no agent "nobody"'],
    [OWNER, "/reload", "reloaded"],
  ];
  for (const [user, text, expected] of exchanges) expect(await tell(user, text), text).toMatch(expected);
  expect(said(home.chats[2])).toEqual(["system: Be kind.", "user: one", "assistant: one 1", "user: two"]);
});
