import { check } from "@graph/spec";
import { tickText, timetableOf } from "@graph/spec/internal";
import { expect, test } from "vitest";

const fileWith = (trigger: string, input = '{ "n?": integer, "at?": string }'): string =>
  `graph: 1\ninput: ${input}\ntriggers:\n  - ${trigger}\nnodes:\n  done: { type: output, value: 1 }\n`;
const HOOK = "webhook: a, secret_env: S";

test.each([
  ['{ cron: "61 * * * *" }', "Invalid value for minute: 61"],
  ['{ cron: "* * * *" }', "Write minute, hour, day"],
  ['{ cron: "0 0 0 1 1 * 2020" }', "is not a cron pattern"],
  ['{ cron: "2030-01-01T00:00:00" }', "is not a cron pattern"],
  ['{ cron: "0 0 30 2 *" }', "never fires"],
  ['{ cron: "@daily", timezone: Europe/Berln }', 'Did you mean "Europe/Berlin"'],
  ['{ cron: "@daily", timezone: berlin }', 'Did you mean "Europe/Berlin"'],
  ['{ cron: "@daily", timezone: "+01:00" }', "There is no timezone"],
  ['{ cron: "@daily", input: { n: "{{ tick }}" } }', "Change the value, or the declared type"],
  ['{ cron: "@daily", input: { att: x } }', 'no field "att"'],
  ['{ cron: "@daily", input: { at: "{{ body }}" } }', "can read: tick."],
  ['{ cron: "@daily", input: text }', "Write a mapping"],
  ['{ cron: "@daily" }', 'Add "input: { task: ... }"', "{ task: string }"],
  ['{ cron: "@daily", input: { a: x } }', '"b"', "{ a: string, b: string }"],
  ['{ cron: "@daily", input: text }', "must be", "{ n: integer }"],
  ['{ cron: "@daily", secret_env: S }', 'is for a trigger with "webhook"'],
  [`{ cron: "@daily", ${HOOK} }`, "not both"],
  ["{ input: {} }", 'needs "cron" or "webhook"'],
  ["{ webhook: a }", 'needs "secret_env"'],
  ["{ webhook: a/b, secret_env: S }", "ASCII letters"],
  ["{ webhook: a, secret_env: whsec_abc }", "not its value"],
  [`{ ${HOOK}, input: { at: "{{ state.x }}" } }`, "can read: body, headers, delivery."],
])("%s is one error, at its line", async (trigger, message, input = undefined) => {
  const { diagnostics } = await check(fileWith(trigger, input));
  expect(diagnostics).toMatchObject([
    { severity: "error", line: 4, message: expect.stringContaining(message) },
  ]);
});

test.each([
  '{ cron: "*/5 * * * * *", input: { at: "It is {{ tick }}" } }',
  '{ cron: "0 0 29 2 *", timezone: Asia/Kolkata, overlap: allow, namespace: 7 }',
  `{ ${HOOK}, input: { n: "{{ body.a.b }}", at: "{{ headers['x-github-event'] + delivery }}" } }`,
  `{ ${HOOK}, input: "{{ body }}" }`,
])("%s is valid, and leaves the plan as it is", async (trigger) => {
  const { plan, diagnostics } = await check(fileWith(trigger));
  expect(diagnostics).toEqual([]);
  expect(plan).toEqual((await check(fileWith("").replace(/triggers:\n.*\n/, ""))).plan);
});

const [BERLIN, HOWE] = ["Europe/Berlin", "Australia/Lord_Howe"];

// Berlin's clocks change at 01:00 UTC. Lord Howe's go back at 15:00 UTC, and forward at 15:30, by half an hour.
test.each([
  ["30 2 * * *", BERLIN, "03-27T00:00", "27T01:30 28T01:00 29T00:30"],
  ["30 2 * * *", BERLIN, "10-30T00:00", "30T00:30 31T00:30 01T01:30"],
  ["0 2,14 * * *", BERLIN, "03-27T12:00", "27T13:00 28T01:00 28T12:00"],
  ["0 2,14 * * *", BERLIN, "10-30T11:00", "30T12:00 31T00:00 31T13:00"],
  ["0 2,3 * * *", BERLIN, "03-27T12:00", "28T01:00 29T00:00"],
  ["*/30 2 * * *", BERLIN, "10-30T12:00", "31T00:00 31T00:30 01T01:00"],
  ["*/15 * * * *", BERLIN, "10-31T00:30", "31T00:45 31T01:00 31T01:15 31T01:30 31T01:45 31T02:00"],
  ["30 * * * *", BERLIN, "03-28T00:00", "28T00:30 28T01:30 28T02:30"],
  ["45 1 * * *", HOWE, "04-02T00:00", "02T14:45 03T14:45 04T15:15"],
  ["15 2 * * *", HOWE, "10-01T00:00", "01T15:45 02T15:30 03T15:15"],
  ["0 * * * *", HOWE, "10-02T14:00", "02T14:30 02T15:30 02T16:00"],
  ["0 0 * * *", "America/Santiago", "09-04T00:00", "04T04:00 05T04:00 06T03:00"],
])("%s in %s from %s", async (cron, timezone, from, expected) => {
  const { next, latest } = await timetableOf({ cron, timezone });
  const start = Date.parse(`2027-${from}Z`);
  const ticks = [start];
  for (const _ of expected.split(" ")) ticks.push(next(ticks.at(-1)));
  expect(ticks.slice(1).map((tick) => tickText(tick).slice(8, 16))).toEqual(expected.split(" "));
  // A server that starts at any moment must find the same ticks.
  for (let now = start + 1; now < ticks.at(-1); now += 1_700_001) {
    expect(next(now)).toBe(ticks.find((tick) => tick > now));
    expect(latest(start, now) ?? start).toBe(ticks.findLast((tick) => tick <= now));
  }
});
