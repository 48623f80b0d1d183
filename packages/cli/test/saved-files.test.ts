import { expect, test } from "vitest";
import { loadDotEnv } from "../src/inputs/dotenv.ts";
import { readMockFile } from "../src/inputs/mock-file.ts";
import { readLines, readTextFile } from "../src/inputs/text-file.ts";
import { Folder } from "./support.ts";

const mockOf = (name, text) => readMockFile(`${new Folder({ [name]: text }).path}/${name}`);

test.each([
  ["a.yml", "\uFEFF# Answers\r\n---\r\nask: yes\r\n"],
  ["a.yaml", "ask: yes\r"],
  ["a.json", '\uFEFF// Answers\r\n{\r\n\t"ask": "yes",\r\n}'],
])("a mock script is read from %s as an editor saved it", async (name, text) => {
  expect(await mockOf(name, text)).toEqual({ ask: "yes" });
});

test.each([
  ["a.json", '{ "ask": "a",\n"ask": "b" }', ':2:1: The key "ask" is repeated'],
  ["a.yml", "ask:\n\t- a", "tabs"],
  ["a.yml", "# Nothing\n", "empty"],
  ["a.json", "[".repeat(100_000), "200 deep"],
])("a wrong %s names the cause", async (name, text, words) => {
  await expect(mockOf(name, text)).rejects.toThrow(words);
});

test.skipIf(process.platform === "win32")("a file without an end is read only up to the limit", async () => {
  await expect(readTextFile("/dev/zero")).rejects.toThrow("larger than 16 MB");
});

test("an input file's lines end in LF", async () => {
  expect(await readLines(`${new Folder({ "in.txt": "\uFEFFa\r\nb\rc" }).path}/in.txt`)).toBe("a\nb\nc");
});

test("the lines of .env may end in any way", async ({ onTestFinished }) => {
  const before = process.cwd();
  const names = ["SAVED_A", "SAVED_B", "SAVED_C"];
  onTestFinished(() => {
    for (const name of names) delete process.env[name];
  });
  process.chdir(new Folder({ ".env": "\uFEFFSAVED_A=1\rSAVED_B=é\r\nSAVED_C=3\r" }).path);
  await loadDotEnv().finally(() => process.chdir(before));
  expect(names.map((name) => process.env[name])).toEqual(["1", "é", "3"]);
});
