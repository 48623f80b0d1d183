import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { quote } from "@graph/runtime/internal";
import { graphJsonSchema } from "@graph/spec";
import { testJsonSchema } from "@graph/spec/internal";
import { writeNewFiles } from "../authoring/new-files.ts";
import { type PluginKind, scaffoldPlugin } from "../authoring/plugin.ts";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { commandLine } from "../print/command-line.ts";
import { printNextSteps } from "../print/next-steps.ts";
import { print, printJson } from "../print/streams.ts";

const SCHEMA_FILE = "graph.schema.json";
const TEST_SCHEMA_FILE = "graph-test.schema.json";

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

const TESTS = `# yaml-language-server: $schema=./${TEST_SCHEMA_FILE}
test: 1

defaults:
  input: Why is the sky blue?

cases:
  - name: a good answer goes out at once
    mock:
      answer: Air scatters blue light most.
      check: accept
    expect:
      path: [answer, check, done]
      output: Air scatters blue light most.

  - name: the next try hears what was wrong
    mock: # One answer for each call.
      answer: [Physics., Air scatters blue light most.]
      check: [{ choice: retry, reason: It explains nothing. }, accept]
    expect:
      visits: { answer: 2 }
      prompts:
        answer: { $contains: It explains nothing. }

  - name: the loop ends though the check is never content
    mock:
      check: retry # The last answer repeats.
    expect:
      status: ok
      visits: { answer: 3 }
`;

const jsonText = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

interface Flags extends JsonFlag {
  plugin?: PluginKind;
  format?: string;
}

async function initPlugin(kind: PluginKind, given: string | undefined, { json }: Flags): Promise<ExitCode> {
  const { folder, name, files } = await scaffoldPlugin(kind, given);
  const next = {
    test: `(cd ${quote(folder)} && npm install && npm test)`,
    run: commandLine("run", join(folder, "example.graph.yaml"), "-i", "Hello there"),
  };
  if (json) printJson({ name, files, next });
  else {
    print(`Wrote the package ${name} in ${folder}. Its code is in ${join(folder, "src", "index.ts")}.

Build and test it:
  ${next.test}
Then run a graph on it:
  ${next.run}`);
  }
  return EXIT.done;
}

export default async function init(given: string | undefined, flags: Flags): Promise<ExitCode> {
  const { plugin, format, json } = flags;
  if (plugin) return initPlugin(plugin, given, flags);
  if (format === "graphforge") return (await import("./init-graphforge.ts")).default(given ?? ".", { json });
  const path = (given ?? "hello").replace(/(\.graph)?\.ya?ml$/, "");
  const [folder, name] = [dirname(path), basename(path)];
  if (!/^[\p{L}\p{N}_][^\p{Cc}]*$/u.test(name))
    throw usageError('A name starts with a letter or a digit, as in "graph init review".');

  const graph = join(folder, `${name}.graph.yaml`);
  const mock = join(folder, `${name}.mock.json`);
  const tests = join(folder, `${name}.test.yaml`);
  const files = new Map([
    [graph, starter(name)],
    [mock, jsonText(MOCK)],
    [tests, TESTS],
  ]);
  const schemas = { [SCHEMA_FILE]: graphJsonSchema, [TEST_SCHEMA_FILE]: testJsonSchema };
  for (const [file, schema] of Object.entries(schemas))
    if (!existsSync(join(folder, file))) files.set(join(folder, file), jsonText(schema()));

  await writeNewFiles(files, "Choose another name.");

  const run = ["run", graph, "-i", "Why is the sky blue?"];
  printNextSteps(
    [...files.keys()],
    {
      validate: ["Check it", commandLine("validate", graph, "-v")],
      test: ["Test it", commandLine("test", tests, "--coverage")],
      mock: ["Run it on scripted answers", commandLine(...run, "--mock", mock)],
      real: [
        "Run it on a real model, with ANTHROPIC_API_KEY in the environment or in .env",
        commandLine(...run),
      ],
    },
    json,
  );
  return EXIT.done;
}
