import type { Diagnostic, Read } from "@graph/spec";
import { GraphError, messageOf } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { plainText } from "@graph/spec/internal/text";
import { basename, dirname, join, relative, resolve } from "pathe";
import type { Config, UserCode } from "../model.ts";
import { PYTHON_CODE, SCAFFOLD_ADVICE } from "../wording.ts";
import { parseConfig } from "./config.ts";
import { Models } from "./models.ts";

const EXTENSIONS = [".ts", ".js", ".mts", ".mjs"];
const CONFIG_FILES = ["configs/config.yaml", "configs/config.yml"] as const;

/** What the root file and its children share. Its paths are as `read` takes them. */
export interface Project {
  read: Read;
  diagnostics: Diagnostic[];
  /** The folder of the root file. */
  dir: string;
  root: string;
  config: Config;
  models: Models;
  /** How many children have been read. */
  children: number;
  /** The root file's `source_dir`, in which a compile to LangGraph puts `main.py`. */
  sourceDir?: string;
}

/** The original runs from the project's root. That is the nearest folder with a config, or the one that holds `configs/`. */
export async function openProject(file: string, read: Read): Promise<Project> {
  const dir = dirname(file);
  const project = { read, diagnostics: [], dir, children: 0, models: new Models() };
  for (let root = dir, below = ""; ; [root, below] = [join(root, ".."), basename(resolve(root))]) {
    for (const path of CONFIG_FILES.map((name) => join(root, name))) {
      const text = await readConfig(read, path, project.diagnostics);
      if (text === undefined) continue;
      const config = {
        file: relative(dir, path),
        ...parseConfig(text, path, project.diagnostics, project.models),
      };
      return { ...project, root, config };
    }
    const path = join(root, CONFIG_FILES[0]);
    const isTop = resolve(root) === resolve(root, "..");
    if (below === "configs" || isTop)
      return {
        ...project,
        root: below === "configs" ? root : dir,
        config: parseConfig("", path, [], project.models),
      };
  }
}

/** A config that is passed over in silence would leave the project on other models than it names. */
async function readConfig(read: Read, file: string, diagnostics: Diagnostic[]): Promise<string | undefined> {
  try {
    return await read(file);
  } catch (error) {
    if (!GraphError.is(error) || error.code !== "unreadable-file") return undefined;
    const place = { file, line: 1, column: 1, sourceLine: "", length: 0 };
    diagnostics.push({ code: "missing-file", severity: "error", message: error.message, ...place });
    return "";
  }
}

/** A place where a file may or may not be: one that cannot be read is not the file. */
async function peek(read: Read, path: string): Promise<string | undefined> {
  try {
    return await read(path);
  } catch {
    return undefined;
  }
}

/** Plans hold no path of the machine that made them. */
export const fromRoot = ({ dir }: Project, path: string): string => relative(dir, path) || ".";

/** A name as it can stand in a dotted path. */
export const identifierOf = (name: string): string =>
  name.replace(/[^\p{L}\p{M}\p{N}_]/gu, "_").replace(/^(?=\p{N})/u, "_");

/** Finds the code and the prompts of one file. */
export class Sources {
  readonly #project: Project;
  readonly #dir: string;
  readonly #codeDirs: string[];

  /** `sourceDirs` are from the project's root, and the first is where new code belongs. */
  constructor(project: Project, file: string, sourceDirs: readonly string[]) {
    this.#project = project;
    this.#dir = dirname(file);
    const within = (base: string): string[] => sourceDirs.map((dir) => join(base, dir));
    this.#codeDirs = [...new Set([...within(project.root), ...within(this.#dir), this.#dir, project.root])];
  }

  async find(module: string, name: string): Promise<UserCode> {
    const found = await this.#first(module, EXTENSIONS);
    const path = found ?? join(this.#codeDirs[0] as string, `${module.replaceAll(".", "/")}.ts`);
    const ref = { module: fromRoot(this.#project, path), name };
    return { module, name, ref, exists: found !== undefined };
  }

  /** Its absence is only a warning: a dry run or a mock may never need it. */
  async require(module: string, name: string, place: Place): Promise<UserCode> {
    const code = await this.find(module, name);
    const path = join(this.#project.dir, code.ref.module);
    if (code.exists) return code;
    const python = await this.#first(module, [".py", "/__init__.py"]);
    if (python) await this.#warnOfPython(python, place);
    else
      place.warning(
        "missing-file",
        `There is no file "${path}". It must export "${name}". ${SCAFFOLD_ADVICE}`,
      );
    return code;
  }

  /** Once for a project, since one command runs all of it. */
  async #warnOfPython(file: string, place: Place): Promise<void> {
    const { read, root, sourceDir = ".", diagnostics } = this.#project;
    if (diagnostics.some(({ code }) => code === PYTHON_CODE)) return;
    const main = join(root, sourceDir, "main.py");
    const compile =
      (await peek(read, main)) === undefined ? 'Compile it with "--target langgraph", and run' : "Run";
    place.warning(
      PYTHON_CODE,
      `This project's code is in Python, as in "${file}", and Graph calls only TypeScript and JavaScript. ${compile} it with: python ${/\s/.test(main) ? `"${main}"` : main} "TEXT"`,
    );
  }

  async #first(module: string, endings: readonly string[]): Promise<string | undefined> {
    for (const dir of this.#codeDirs)
      for (const ending of endings) {
        const path = join(dir, module.replaceAll(".", "/") + ending);
        if ((await peek(this.#project.read, path)) !== undefined) return path;
      }
    return undefined;
  }

  /** `written` is a path, or a name in `templates/`. */
  async prompt(written: string | undefined, place: Place): Promise<string | undefined> {
    if (written === undefined) return undefined;
    const named = written.endsWith(".prompt") ? written : `${written}.prompt`;
    const forms = [`templates/${named}`, `prompts/${named}`, named];
    const bases = [this.#dir, this.#project.root, ...this.#codeDirs];
    const paths = bases.flatMap((base) => [...forms, written].map((form) => join(base, form)));
    const other = written.includes("/") ? "" : ` or "${forms[0]}"`;
    let problem = `There is no prompt file "${written}"${other} beside this file or at the project's root.`;
    for (const path of new Set(paths)) {
      try {
        const text = await this.#project.read(path);
        if (text !== undefined) return plainText(text).trim();
      } catch (error) {
        problem = messageOf(error);
      }
    }
    place.warning("missing-file", `${problem} A default prompt is used.`);
    return undefined;
  }
}
