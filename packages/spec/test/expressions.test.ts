import { getMember, type Json, toJson } from "@graph/spec/json";
import { compileCondition, compileText, compileValue, loadPatterns, type Scope } from "@graph/spec/plan";
import { expect, onTestFinished, test, vi } from "vitest";

await loadPatterns();

const names = toJson(
  {
    n: 3,
    half: 1.5,
    text: "Hello wörld",
    items: [1, 2, 2, [3]],
    rows: [{ k: 2, done: true }, { k: 3 }],
    car: { constructor: "Ferrari", wins: 1 },
    results: { "my-node": { score: 8 }, injected: "{{ n }}" },
  },
  "The names",
);
const scope: Scope = {
  value: (name) => getMember(names, name),
  member: (name, key) => getMember(getMember(names, name), key),
};
const evaluate = (expression: string): Json => compileValue(`{{ ${expression} }}`)(scope);

test.each<[string, Json]>([
  ["7 / 2", 3.5],
  ["7 % 2", 1],
  ["n * half + 1", 5.5],
  ["n == 3.0 && n in [1, 3]", true],
  ["size(items) / 8", 0.5],
  ["items[size(items) - 1][0]", 3],
  ["int(half) + double('0.5') + int('2')", 3.5],
  ["string(n * 2.0)", "6"],
  ["type(n) == int", true],
  ["items.slice(1, 3)", [2, 2]],
  ["slice(text, -5)", "wörld"],
  ["'😀ab'.slice(0, 1)", "😀"],
  ["items.flatten().distinct()", [1, 2, 3]],
  ["distinct([{'a': 1, 'b': 2}, {'b': 2, 'a': 1}, 1, '1'])", [{ a: 1, b: 2 }, 1, "1"]],
  ["range(3) + range(5, 7)", [0, 1, 2, 5, 6]],
  ["items.slice(0, 1) + ['a']", [1, "a"]],
  ["text.matches('(?i)^hello') && !matches(text, 'x')", true],
  ["text.substring(text.indexOf('w')).upperAscii().startsWith('W')", true],
  ["' a,b '.trim().split(',').join('+')", "a+b"],
  ["text.replace('l', '$&')", "He$&$&o wör$&d"],
  ["[1, 'a', null].join('-')", "1-a-"],
  ["rows.map(row, row.k * n)", [6, 9]],
  ["rows.filter(n, n.done).map(n, n['k'])", [2]],
  ["rows.all(r, r.k > 1) && rows.exists_one(r, has(r.done))", true],
  ["cel.bind(n, n + 1, n * n)", 16],
  ["results['my-node'].score >= 8 ? 'ship' : 0", "ship"],
  ["results.absent.deep[0].er", null],
  ["[items[9], text.size, car.toString, rows.map(r, r['x'])[0]]", [null, null, null, null]],
  ["results.absent.ok == null && !has(results.absent.ok)", true],
  ["[!results.absent.ok, results.absent.ok || false, results.absent.ok ? 1 : 2]", [true, false, 2]],
  ["car.constructor", "Ferrari"],
  ["size(car) == 2 && 'wins' in car && car == car", true],
  ["[car].filter(c, c.wins > 0)", [{ constructor: "Ferrari", wins: 1 }]],
  ["distinct([car, {'wins': 1, 'constructor': 'Ferrari'}]).join()", '{"wins":1,"constructor":"Ferrari"}'],
  ["{'constructor': 1, 'prototype': n}", { constructor: 1, prototype: 3 }],
  ["{'a': {'b': '}}'}}", { a: { b: "}}" } }],
])("%s", (expression, expected) => {
  expect(evaluate(expression)).toEqual(expected);
});

test.each([
  ["1 +", "invalid-expression", "Cannot read"],
  ["text + n", "expression-failed", "cannot compute string + number"],
  ["text + [1]", "expression-failed", "cannot compute string + list"],
  ["results.absent.score > 1", "expression-failed", "results.absent.score is null here"],
  ["items[n + 9]", "expression-failed", "out of bounds"],
  ["range(1e9)", "expression-failed", "at most"],
  ["text.matches('(a)\\\\1')", "expression-failed", "RE2"],
  ["1 / 0", "not-json", "Infinity"],
])("%s fails", (expression, code, words) => {
  expect(() => evaluate(expression)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(words) }),
  );
});

test("a pattern that would backtrack for ever ends", () => {
  expect(evaluate(`'${"a".repeat(5000)}!'.matches('^(a+)+$')`)).toBe(false);
});

test.each([
  ["{{ n * 2.0 }} {{ half }} {{ n > 1 }}", "6 1.5 true"],
  ["[{{ results.absent }}] {{ items }} {{ rows[1] }}", '[] [1,2,2,[3]] {"k":3}'],
  ["{{ n }}", "3"],
  ["{{ results.injected }}", "{{ n }}"],
  ['{n} {"a": {"b": 1}} $& {{n}}', '{n} {"a": {"b": 1}} $& 3'],
  ['{{ "{{" }} n }}', "{{ n }}"],
])("the text %s", (template, expected) => {
  expect(compileText(template)(scope)).toBe(expected);
});

test("in a value, only a string that is exactly one placeholder keeps its type", () => {
  const rendered = compileValue({ a: ["{{ n }}", " {{ n }}", "{{ n }}{{ n }}", ""], "{{ n }}": null })(scope);
  expect(rendered).toEqual({ a: [3, " 3", "33", ""], "{{ n }}": null });
  expect(Object.isFrozen(rendered)).toBe(true);
});

test("a condition gives true or false, and null is false", () => {
  expect(["n > 2", "n > 3", "results.absent.ok"].map((source) => compileCondition(source)(scope))).toEqual([
    true,
    false,
    false,
  ]);
  expect(() => compileCondition("n")(scope)).toThrow("gave the number 3");
});

test.each(["UTC", "America/New_York", "Australia/Sydney"])(
  "times do not depend on the process's zone, %s",
  (zone) => {
    vi.stubEnv("TZ", zone);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(new Date(0).getTimezoneOffset() === 0).toBe(zone === "UTC");
    const cases = {
      "timestamp('2024-07-01T12:00:00Z').getDayOfYear()": 182,
      "timestamp('2024-12-31T20:00:00Z').getDayOfYear('Asia/Tokyo')": 0,
      // New York's clocks skipped this hour.
      "timestamp('2024-03-10T02:30:00Z').getHours('Europe/London')": 2,
      "timestamp('2024-07-01T02:00:00Z').getDayOfWeek('America/Chicago')": 0,
      "timestamp('2024-07-01T12:00:00Z').getMinutes('Asia/Kathmandu')": 45,
      "timestamp('1880-07-01T12:00:00Z').getSeconds('America/New_York')": 58,
      "timestamp('2024-07-01T12:00:00.123456')": "2024-07-01T12:00:00.123Z",
    };
    expect(Object.keys(cases).map(evaluate)).toEqual(Object.values(cases));
  },
);
