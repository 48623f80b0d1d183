import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { GraphError, graphJsonSchema } from "@graph/spec";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { fileError } from "../inputs/text-file.ts";
import { commandLine } from "../print/command-line.ts";
import { print, printJson } from "../print/streams.ts";

const SCHEMA_FILE = "graph.schema.json";

const starter = (name: string): string => `# yaml-language-server: $schema=./${SCHEMA_FILE}
graph: 1
name: ${JSON.stringify(name)}
description: Answers a question, and tries again until a check passes.

input:
  question: string

defaults:
  model: anthropic/claude-opus-5

nodes:
  answer:
    type: agent
    mode: resident # It remembers its earlier tries.
    prompt: |
      Answer in two sentences at most: {{ input.question }}
      What was wrong with your last try, if any: {{ results.check.reason }}
    next: check

  check:
    type: gate
    prompt: |
      Is this answer correct and easy to follow?
      Question: {{ input.question }}
      Answer: {{ results.answer }}
    max_visits: 2 # Every loop needs a bound.
    on_exhausted: accept
    next: { accept: done, retry: answer }

  done:
    type: output
    value: "{{ results.answer }}"
`;

const MOCK = {
  answer: [
    "Rayleigh scattering.",
    "Air scatters blue light more than red, so blue reaches you from all over the sky.",
  ],
  check: [{ choice: "retry", reason: "It names the effect and does not explain it." }, "accept"],
};

const jsonText = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export default async function init(given: string | undefined, { json }: JsonFlag): Promise<ExitCode> {
  const path = (given ?? "hello").replace(/(\.graph)?\.ya?ml$/, "");
  const [folder, name] = [dirname(path), basename(path)];
  if (!/^[\p{L}\p{N}_][^\p{Cc}]*$/u.test(name))
    throw usageError('A name starts with a letter or a digit, as in "graph init review".');

  const graph = join(folder, `${name}.graph.yaml`);
  const mock = join(folder, `${name}.mock.json`);
  const files = new Map([
    [graph, starter(name)],
    [mock, jsonText(MOCK)],
  ]);
  const taken = [...files.keys()].find((file) => existsSync(file));
  if (taken)
    throw new GraphError(
      "file-exists",
      `"${taken}" exists already, so nothing was written. Choose another name.`,
    );
  const schema = join(folder, SCHEMA_FILE);
  if (!existsSync(schema)) files.set(schema, jsonText(graphJsonSchema()));

  try {
    await mkdir(folder, { recursive: true });
    for (const [file, text] of files) await writeFile(file, text, { flag: "wx" });
  } catch (error) {
    throw fileError("write", graph, error);
  }

  const run = ["run", graph, "-i", "Why is the sky blue?"];
  const next = {
    validate: commandLine("validate", graph, "-v"),
    mock: commandLine(...run, "--mock", mock),
    real: commandLine(...run),
  };
  if (json) printJson({ files: [...files.keys()], next });
  else {
    print(`Wrote ${[...files.keys()].join(", ")}.

Check it:
  ${next.validate}
Run it on scripted answers:
  ${next.mock}
Run it on a real model, with ANTHROPIC_API_KEY in the environment or in .env:
  ${next.real}`);
  }
  return EXIT.done;
}
