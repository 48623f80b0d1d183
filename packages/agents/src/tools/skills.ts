import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { walk } from "@graph/plugin-files";
import { realPath } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { SKILL_FILE, skillIn } from "../folders/system.ts";
import { inputOf, type ToolFactory, text, texts } from "./built-in.ts";

const MOST_SKILL_FILES = 1000;
const MOST_NAMED = 20;

function named(what: string, names: string[]): string {
  if (names.length === 0) return "";
  const more = names.length > MOST_NAMED ? `, and ${names.length - MOST_NAMED} more` : "";
  return `\n${what}: ${names.slice(0, MOST_NAMED).join(", ")}${more}.`;
}

export const listSkills: ToolFactory = ({ allowed }) => ({
  description: `Finds skills: folders that hold a ${SKILL_FILE}.`,
  input: inputOf({ search_paths: texts }),
  help: `It searches all that you may use unless you name folders. ${allowed.advice}`,
  async run({ search_paths: given = [] }: { search_paths?: string[] }, { signal }) {
    const found = new Set<string>();
    const unread = new Set<string>();
    const onError = (folder: string): unknown => unread.add(allowed.nameOf(folder));
    for (const name of given.length > 0 ? given : allowed.roots.filter(existsSync)) {
      for await (const [path, entry] of walk((await allowed.open(name)).path, { signal, onError }))
        if (entry.name === SKILL_FILE && entry.isFile()) found.add(dirname(path));
    }
    const outermost = [...found].filter(
      (folder) => ![...found].some((other) => folder.startsWith(other + sep)),
    );
    const lines = await Promise.all(
      outermost.map(async (folder) => {
        const skill = skillIn(await allowed.read(join(folder, SKILL_FILE)).catch(() => ""));
        return `- ${basename(folder)} (${allowed.nameOf(folder)}): ${skill?.description ?? "No description."}`;
      }),
    );
    return (
      [`Found ${lines.length} skill${lines.length === 1 ? "" : "s"}.`, ...lines].join("\n") +
      named("These folders could not be searched", [...unread])
    );
  },
});

export const loadSkill: ToolFactory = ({ agent, dir, allowed }) => ({
  description: "Copies a skill into your system folder. It applies from the next turn on.",
  input: inputOf({ skill_path: text, system_dir: text }, "skill_path"),
  help: '"skill_path" is the folder of the skill.',
  async run(
    { skill_path: given, system_dir: into = agent.system[0] }: { skill_path: string; system_dir?: string },
    { signal },
  ) {
    if (into === undefined || !agent.system.includes(realPath(resolve(dir, into)))) {
      const folders = agent.system.map((folder) => allowed.nameOf(folder)).join(", ") || "there is none";
      throw new GraphError("not-allowed", `A skill goes into one of your system folders: ${folders}.`);
    }
    const { path: source } = await allowed.open(basename(given) === SKILL_FILE ? dirname(given) : given);
    await allowed.read(join(source, SKILL_FILE));
    const target = resolve(dir, into, basename(source));
    if (existsSync(target))
      return `"${basename(source)}" is in the system folder already, and is left as it is.`;

    const files: string[] = [];
    const leftOut: string[] = [];
    const leaveOut = (path: string): unknown => leftOut.push(relative(source, path));
    for await (const [path, entry] of walk(source, { signal, onError: leaveOut, onLeftOut: leaveOut }))
      if (!entry.isFile() && !entry.isDirectory()) leaveOut(path);
      else if (entry.isFile() && files.push(relative(source, path)) > MOST_SKILL_FILES)
        throw new GraphError("too-large", `A skill may have at most ${MOST_SKILL_FILES} files.`);
    const copy = await mkdtemp(resolve(dir, into, ".skill-"));
    try {
      for (const file of files) {
        await mkdir(dirname(join(copy, file)), { recursive: true });
        await copyFile(join(source, file), join(copy, file));
      }
      await rename(copy, target);
    } finally {
      await rm(copy, { recursive: true, force: true });
    }
    return `Loaded the skill "${basename(source)}".${named("These were not copied", leftOut)}`;
  },
});
