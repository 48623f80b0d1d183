import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { pdfOf } from "../../plugins/files/test/support.ts";
import { isBundled } from "../lib/bundle.js";
import { startStudio } from "../lib/studio.js";
import { root, shipped } from "../lib/workspaces.js";
import { CUSTOM_PROVIDER, consumerFiles } from "./consumer.ts";
import { type Printed, run, writeFiles } from "./processes.ts";

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

const temporary = mkdtempSync(join(tmpdir(), "graph install "));
// A git URL cannot hold a space.
const repository = mkdtempSync(join(tmpdir(), "graph-repository-"));
const clone = join(temporary, "clone");
const gitUrl = `git+${pathToFileURL(repository)}`;
const MOCK = join(root, "examples", "reviewer-loop", "reviewer-loop.mock.json");

// The @graph scope on npm is someone else's. Here it leads to a server that has nothing and notes who asks.
const asked: unknown[] = [];
const registry = createServer((request, response) => {
  asked.push(request.url);
  response.writeHead(404).end();
});

function npm(cwd: string, ...args: string[]): Promise<Printed> {
  const env = {
    ...process.env,
    "npm_config_@graph:registry": `http://127.0.0.1:${(registry.address() as AddressInfo).port}`,
    npm_config_audit: "false",
    npm_config_prefer_offline: "true",
  };
  const { npm_execpath: cli } = process.env;
  return run([...(cli ? [process.execPath, cli] : ["npm"]), ...args], { cwd, env });
}

async function project(name: string, manifest: object, ...install: string[]): Promise<string> {
  const folder = join(temporary, name);
  writeFiles(folder, { "package.json": JSON.stringify(manifest) });
  await npm(folder, "install", ...install);
  return folder;
}

async function expectCommandWorks(graph: string, cwd: string): Promise<void> {
  const example = await run([graph, "run", "reviewer-loop", "-i", "hi", "--mock", MOCK, "--json"], { cwd });
  expect(JSON.parse(example.stdout)).toMatchObject({ status: "ok" });
  expect((await run([graph, "run", "my graphs/shout.graph.yaml", "-i", "hi"], { cwd })).stdout).toBe("HI\n");

  // Our own plugins are found from a folder that has no node_modules.
  const bare = mkdtempSync(join(temporary, "bare "));
  const config = { args: ["-e", "console.log('T:found')"] };
  const models = { m: { command: process.execPath, model: "any", config } };
  const nodes = { a: { type: "agent", model: "m", prompt: "Hi." } };
  writeFiles(bare, { "a.graph.yaml": JSON.stringify({ graph: 1, models, nodes }) });
  expect((await run([graph, "run", "a", "-i", "hi"], { cwd: bare })).stdout).toBe("found\n");

  // The PDF reader loads a WebAssembly file of its own.
  writeFiles(bare, { "a.pdf": String(pdfOf("Walruses")) });
  const ingested = await run([graph, "ingest", "a.pdf", "--json"], { cwd: bare });
  expect(JSON.parse(ingested.stdout)).toMatchObject({ added: ["a.pdf"], passages: 1 });

  await expect(run([graph, "worker", "--temporal", "127.0.0.1:1"], { cwd: bare })).rejects.toThrow(
    "npm install @temporalio/",
  );

  const { url, stop } = await startStudio(bare, graph);
  try {
    const page = await (await fetch(url)).text();
    const [, script] = /<script[^>]* src="(.*?)"/.exec(page) ?? [];
    const { status, headers } = await fetch(new URL(script ?? "no-script", url));
    expect([status, headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);
  } finally {
    await stop();
  }
}

async function expectInstallWorks(cwd: string, runtime: string, prefix: string): Promise<void> {
  writeFiles(cwd, consumerFiles(runtime, prefix));
  const graph = join(cwd, "node_modules", ".bin", "graph");
  await expectCommandWorks(graph, cwd);
  expect((await run([graph, "run", "my graphs/inline.graph.ts", "-i", "hi"], { cwd })).stdout).toBe("hi!\n");
  const types = ["--types", "node", "--typeRoots", join(root, "node_modules", "@types")];
  const tsc = [join(root, "node_modules", ".bin", "tsc"), "--strict", "--module", "nodenext", ...types];
  await run([...tsc, "library.mts"], { cwd });
  expect((await run([process.execPath, "library.mjs"], { cwd })).stdout).toBe(
    "HI true unknown-format object\n",
  );
}

let firstStart: Printed;
/** What the pack script says to install. */
let tarballs: { dependencies: Record<string, string>; overrides: Record<string, string>; toolkit: string };

const installs: Record<string, Promise<string>> = {};

/** Each is made once, since an install from git builds everything again. */
function installedFrom(source: string): Promise<string> {
  const { dependencies, overrides } = tarballs;
  installs[source] ??=
    source === "git" ? project(source, {}, gitUrl) : project(source, { dependencies, overrides });
  return installs[source];
}

beforeAll(async () => {
  await once(registry.listen(0, "127.0.0.1"), "listening");
  // The working tree, so that a change can be tried before it is committed.
  const { stdout } = await run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: root,
  });
  for (const file of stdout.split("\0"))
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file));
  const identity = [
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "-c",
    "commit.gpgsign=false",
  ];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Snapshot"], ["clone", ".", clone]])
    await run(["git", ...identity, ...args], { cwd: repository });

  firstStart = await npm(clone, "start");
  const advice = (await npm(clone, "run", "pack", "--", join(temporary, "tarballs"))).stdout;
  tarballs = {
    ...JSON.parse(advice.slice(advice.indexOf("{"))),
    toolkit: /npm install "(.*)"/.exec(advice)?.[1],
  };
});
afterEach(() => expect(asked).toEqual([]));
afterAll(() => {
  registry.close();
  for (const folder of [temporary, repository]) rmSync(folder, { recursive: true, force: true });
});

test("npm start sets a fresh clone up once, and runs the example on scripted answers", async () => {
  expect(firstStart.stderr).toMatch(/Installing.*scripted.*planner/s);
  const again = await npm(clone, "start", "--silent", "--", "-i", "My task", "--json");
  expect(again.stderr).not.toContain("Installing");
  expect(JSON.parse(again.stdout)).toMatchObject({ status: "ok", results: { task: "My task" } });
  expect((await run(["git", "status", "--porcelain"], { cwd: clone })).stdout).toBe("");
});

test("the packages work from their tarballs, which hold all that they refer to", async () => {
  const folder = await installedFrom("packages");
  await expectInstallWorks(folder, "@graph/runtime", "@graph");
  for (const workspace of shipped()) {
    const installed = join(folder, "node_modules", workspace.manifest.name);
    const manifest = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
    const maps = readdirSync(installed, { recursive: true, encoding: "utf8" }).filter((file) =>
      /^dist.*\.map$/.test(file),
    );
    const sources = maps.map((map) =>
      join(dirname(map), JSON.parse(readFileSync(join(installed, map), "utf8")).sources[0]),
    );
    const exported = JSON.stringify(manifest.exports ?? {}).match(/\.\/(src|dist)\/[^"]+/g) ?? [];
    expect(maps.length === 0).toBe(isBundled(workspace));
    expect(
      ["LICENSE", "README.md", ...exported, ...sources].filter((file) => !existsSync(join(installed, file))),
    ).toEqual([]);
  }
});

test("the runtime has an app's bundler leave tsx and a graph's modules to Node, or Next.js cannot build", async () => {
  const dist = join(await installedFrom("packages"), "node_modules", "@graph", "runtime", "dist");
  const code = readdirSync(dist).flatMap((file) =>
    file.endsWith(".js") ? readFileSync(join(dist, file), "utf8") : [],
  );
  // Turbopack reads only the comments that come first in the parentheses.
  const imports = [...code.join("").matchAll(/(?<!\.)\bimport\(((?:\s*\/\*[^*]*\*\/)*)\s*([^\s)]+)/g)];
  const forNode = imports.filter(([, , name]) => !/^"(\.\/|node:|@graph\/)/.test(name ?? ""));
  expect(forNode.map(([, marks]) => marks?.includes("webpackIgnore: true"))).toEqual([true, true, true]);
});

test("publint and are-the-types-wrong find no fault in any tarball", async () => {
  const tool = (name: string, ...args: string[]) =>
    run([join(root, "node_modules", ".bin", name), ...args], { cwd: temporary });
  for (const tarball of [tarballs.toolkit, ...Object.values(tarballs.overrides)]) {
    const path = tarball.replace(/^file:/, "");
    const types = tool("attw", path, "--profile", "esm-only", "--no-definitely-typed");
    await expect(Promise.all([tool("publint", "run", path, "--strict"), types])).resolves.toBeDefined();
  }
});

test("a dry run of a release versions and packs one plugin alone, and changes nothing", async () => {
  for (const file of readdirSync(join(clone, ".changeset")))
    if (file.endsWith(".md")) rmSync(join(clone, ".changeset", file));
  writeFiles(clone, { ".changeset/one.md": '---\n"@graph/plugin-sqlite": minor\n---\n\nA new option.\n' });
  const status = async () => (await run(["git", "status", "--porcelain"], { cwd: clone })).stdout;
  const [before, folder] = [await status(), join(temporary, "release")];
  const { stdout } = await npm(clone, "run", "release", "--", "--dry-run", folder);

  const { version } = JSON.parse(readFileSync(join(clone, "plugins/sqlite/package.json"), "utf8"));
  const next = version.replace(/(\d+)\.\d+$/, (_, minor) => `${Number(minor) + 1}.0`);
  expect(stdout).toContain(`@graph/plugin-sqlite ${version} → ${next}`);
  expect(readdirSync(folder)).toEqual([`graph-plugin-sqlite-${next}.tgz`]);
  const changelog = await run(["tar", "-xzOf", ...readdirSync(folder), "package/CHANGELOG.md"], {
    cwd: folder,
  });
  expect([changelog.stdout, await status()]).toEqual([expect.stringContaining("A new option."), before]);
});

test("the runtime, with only the spec, runs a graph on a custom provider", async () => {
  const two = Object.fromEntries(
    ["@graph/runtime", "@graph/spec"].map((name) => [name, tarballs.overrides[name]]),
  );
  const cwd = await project("minimal", { dependencies: two, overrides: two });
  writeFiles(cwd, { "main.mjs": CUSTOM_PROVIDER });
  expect((await run([process.execPath, "main.mjs"], { cwd })).stdout).toBe("hello\n");
  expect(readdirSync(join(cwd, "node_modules"))).not.toContain("tsx");
});

test("the toolkit works from its tarball", async () => {
  await expectInstallWorks(
    await project("toolkit", {}, tarballs.toolkit),
    "@graph/toolkit",
    "@graph/toolkit",
  );
});

test("the toolkit works from a git URL", async () => {
  await expectInstallWorks(await installedFrom("git"), "@graph/toolkit", "@graph/toolkit");
});

test.each([
  ["provider", "packages", "You said: one two\n"],
  ["tool", "git", '{\n  "words": 2\n}\n'],
])(
  "a scaffolded %s passes its tests, and runs a graph where its tarball is installed",
  async (kind, from, printed) => {
    const graph = join(await installedFrom(from), "node_modules", ".bin", "graph");
    await run([graph, "init", "--plugin", kind, `my-${kind}`], { cwd: temporary });
    const source = join(temporary, `my-${kind}`);
    await npm(source, "install");
    expect((await npm(source, "test")).stdout).toMatch(/pass [1-9]/);
    const packed = (await npm(source, "pack")).stdout.trim().split("\n").at(-1) as string;

    const cwd = await project(`user of ${kind}`, {}, join(source, packed));
    // npm looks an optional peer up, to check it for conflicts, and does not install it.
    expect(asked.splice(0).filter((path) => path !== "/@graph%2fruntime")).toEqual([]);
    expect(existsSync(join(cwd, "node_modules", "@graph", "runtime"))).toBe(false);
    cpSync(join(source, "example.graph.yaml"), join(cwd, "example.graph.yaml"));
    expect((await run([graph, "run", "example", "-i", "one two"], { cwd })).stdout).toBe(printed);
  },
);

test("a global install from a git URL is refused, and works by way of npm pack", async () => {
  const prefix = join(temporary, "global");
  const cwd = join(temporary, "anywhere");
  const install = (what: string): Promise<Printed> =>
    npm(cwd, "install", "--global", "--prefix", prefix, what);
  writeFiles(cwd, consumerFiles("", ""));
  await expect(install(gitUrl)).rejects.toThrow('Run "npm pack <url>"');
  const { stdout } = await npm(cwd, "pack", gitUrl);
  await install(`./${stdout.trim().split("\n").at(-1)}`);
  await expectCommandWorks(join(prefix, "bin", "graph"), cwd);
});
