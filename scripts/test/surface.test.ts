// What programs can reach. `npx vitest run surface -u` records a change, so that each line that goes is looked at.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseSync } from "vite";
import { expect, test } from "vitest";
import { programOf } from "../../packages/cli/src/program.ts";
import { serve } from "../../packages/server/test/support.ts";
import { root, shipped } from "../lib/workspaces.js";

const expectRecorded = (name: string, lines: string[]) =>
  expect(`${lines.join("\n")}\n`).toMatchFileSnapshot(`surface/${name}.txt`);

function namesIn(path: string): string[] {
  const { staticExports } = parseSync(path, readFileSync(path, "utf8")).module;
  return staticExports
    .flatMap(({ entries }) => entries)
    .flatMap(({ exportName, moduleRequest, isType }) => {
      const names =
        exportName.kind === "None"
          ? namesIn(join(dirname(path), moduleRequest?.value ?? ""))
          : [exportName.name ?? "default"];
      return names.map((name) => (isType && !name.endsWith(" (type)") ? `${name} (type)` : name));
    });
}

/** A target has a file for each of its conditions. */
const sourcesOf = (target): string[] =>
  typeof target === "string"
    ? []
    : target["@graph/source"]
      ? [target["@graph/source"]]
      : Object.values(target).flatMap(sourcesOf);

/** Each entry that is not internal, and below it its names. */
function exportLines(): string[] {
  return shipped().flatMap(({ folder, manifest }) =>
    Object.entries(manifest.exports ?? {}).flatMap(([entry, target]) => {
      const names = new Set(sourcesOf(target).flatMap((source) => namesIn(join(root, folder, source))));
      for (const name of names) names.delete(`${name} (type)`);
      return entry.includes("/internal")
        ? []
        : [manifest.name + entry.slice(1), ...[...names].sort().map((name) => `  ${name}`)];
    }),
  );
}

/** Each name with its entry. */
function qualified(lines: string[]): string[] {
  let entry = "";
  return lines.map((line) => {
    if (line.startsWith(" ")) return entry + line;
    entry = line;
    return line;
  });
}

test("exports", () => expectRecorded("exports", exportLines()));

// Not a snapshot: `-u` must not be able to take a promise back.
test("all that the docs, examples and generated code of 0.1.0 show is still exported", () => {
  const record = readFileSync(join(import.meta.dirname, "surface/shown-in-0.1.0.txt"), "utf8");
  const shown = qualified(record.trimEnd().split("\n"));
  const exported = new Set(qualified(exportLines()));
  expect(shown).toContain("@graph/runtime  createRuntime");
  expect(shown.filter((name) => !exported.has(name))).toEqual([]);
});

test("commands and flags", () => {
  const program = programOf((parent, usage, _summary, options) => {
    const command = parent.command(usage);
    for (const option of options) command.addOption(option);
  }, false);
  const flagLine = ({ flags, argChoices, defaultValue, envVar }) =>
    [
      " ",
      flags,
      argChoices?.join("|"),
      defaultValue !== undefined && `= ${JSON.stringify(defaultValue)}`,
      envVar && `$${envVar}`,
    ]
      .filter(Boolean)
      .join(" ");
  const linesOf = (command, above: string): string[] => [
    `${above}${command.name()} ${command.usage()}`,
    ...command.options.map(flagLine).sort(),
    ...command.commands.flatMap((each) => linesOf(each, `${above}${command.name()} `)),
  ];
  return expectRecorded("flags", linesOf(program, ""));
});

test("routes, with their parameters and the keys of their bodies", async () => {
  const { paths } = await (await serve({})).ok("GET openapi.json");
  const lines = Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters = [], requestBody }]) => {
      const { properties = {}, required = [] } = requestBody?.content["application/json"]?.schema ?? {};
      return [
        `${method.toUpperCase()} ${path}`,
        ...parameters.flatMap((each) => (each.in === "path" ? [] : `  ${each.in} ${each.name}`)),
        ...Object.keys(properties).map((key) => `  body ${key}${required.includes(key) ? ", required" : ""}`),
      ];
    }),
  );
  await expectRecorded("routes", lines);
});
