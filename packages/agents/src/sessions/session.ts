import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, extname, join } from "node:path";
import { GraphError } from "@graph/spec/errors";
import { extensionOf, fileOf, mediaTypeOf } from "../context/media.ts";
import { digest } from "../digest.ts";
import type { Step } from "../socket/client.ts";

const VERSION = 1;

interface Node {
  role: "user" | "assistant";
  /** Empty at the root. */
  parent: string;
  /** Names in the session's `media` folder. */
  media: string[];
}

interface Index {
  version: number;
  id: string;
  /** The last message of the branch that was last built. */
  head: string;
  system: string[];
  nodes: Record<string, Node>;
}

export type NodeRow = [hash: string, role: string, path: string];

const PRIVATE_FOLDER = { recursive: true, mode: 0o700 };

const endingOf = (name: string): string => /^\.\w{1,8}$/.exec(extname(name))?.[0] ?? "";

function writeWhole(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), PRIVATE_FOLDER);
  writeFileSync(`${path}.tmp`, content, { mode: 0o600 });
  renameSync(`${path}.tmp`, path);
}

function readIndex(folder: string): Index | undefined {
  const path = join(folder, "session.json");
  if (!existsSync(path)) return undefined;
  const index: Index = JSON.parse(readFileSync(path, "utf8"));
  if (index.version > VERSION)
    throw new GraphError("newer-version", `${path} is from a newer Graph. Upgrade.`);
  return index;
}

/** A chat as a tree of messages, in which branches share their beginning. Nothing that a client sends is part of a path. */
export class Session {
  readonly name: string;
  readonly folder: string;
  readonly #id: string;
  readonly #archive: string;

  constructor(home: string, id: string) {
    this.#id = id;
    this.name = digest(id);
    this.folder = join(home, "sessions", this.name);
    this.#archive = join(home, "archive", this.name);
  }

  static list(home: string): string[] {
    const folder = join(home, "sessions");
    return (existsSync(folder) ? readdirSync(folder) : [])
      .flatMap((name) => readIndex(join(folder, name))?.id ?? [])
      .sort();
  }

  create(): void {
    this.#change(() => {});
  }

  /** Makes these steps the current branch, and gives its last hash. */
  async build(steps: readonly Step[]): Promise<string> {
    const said = steps.filter(({ role }) => role !== "system");
    const media = await Promise.all(
      said.map((step) => Promise.all((step.media ?? []).map((each) => this.#keepMedia(each)))),
    );
    return this.#change((index) => {
      index.system = steps.filter(({ role }) => role === "system").map(({ content }) => content);
      index.head = said.reduce(
        (parent, { role, content }, at) =>
          this.#add(index, { role: role as Node["role"], parent, media: media[at] ?? [] }, content),
        "",
      );
    }).head;
  }

  addReply(parent: string, content: string): void {
    this.#change((index) => {
      if (parent !== "" && !Object.hasOwn(index.nodes, parent))
        throw new GraphError("invalid-call", "The session has no message with that hash.");
      index.head = this.#add(index, { role: "assistant", parent, media: [] }, content);
    });
  }

  /** Keeps a file that was part of an answer, and gives its path. */
  async keepAnswer(file: File): Promise<string> {
    return join(this.folder, "media", await this.#keep(file, endingOf(file.name)));
  }

  /** The messages from the root to `hash`, or else to the head. */
  path(hash?: string): NodeRow[] {
    const { nodes, head } = this.#index();
    const rows: NodeRow[] = [];
    for (let at = hash ?? head; Object.hasOwn(nodes, at); at = (nodes[at] as Node).parent)
      rows.push(this.#row(at, nodes[at] as Node));
    return rows.reverse();
  }

  children(hash: string): NodeRow[] {
    return Object.entries(this.#index().nodes).flatMap(([at, node]) =>
      node.parent === hash ? [this.#row(at, node)] : [],
    );
  }

  steps(hash?: string): (Step & { hash?: string })[] {
    const { nodes, system } = this.#index();
    return [
      ...system.map((content): Step => ({ role: "system", content })),
      ...this.path(hash).map(([at, , file]) => {
        const { role, media } = nodes[at] as Node;
        return {
          role,
          content: readFileSync(file, "utf8"),
          media: media.map((name) => join(this.folder, "media", name)),
          hash: at,
        };
      }),
    ];
  }

  /** A scratch folder, which is removed with the session. */
  scratch(kind: "stream" | "tools" | "system" | "response"): string {
    this.create();
    return mkdtempSync(join(this.folder, `${kind}-`));
  }

  /** Copies one branch to where a reset leaves it alone, and gives that folder. */
  persist(hash: string): string {
    const index = this.#index();
    const rows = this.path(hash);
    if (rows.length === 0) throw new GraphError("invalid-call", "The session has no message with that hash.");
    const nodes = Object.fromEntries(rows.map(([at]) => [at, index.nodes[at] as Node]));
    const names = rows.flatMap(([at, role]) => [
      `${role}-${at}`,
      ...(nodes[at] as Node).media.map((name) => join("media", name)),
    ]);
    const target = join(this.#archive, hash);
    mkdirSync(target, PRIVATE_FOLDER);
    for (const name of names) cpSync(join(this.folder, name), join(target, name), { recursive: true });
    writeWhole(join(target, "session.json"), JSON.stringify({ ...index, head: hash, nodes }));
    return target;
  }

  remove({ withArchive = false } = {}): void {
    for (const folder of withArchive ? [this.folder, this.#archive] : [this.folder])
      rmSync(folder, { recursive: true, force: true });
  }

  #index(): Index {
    return readIndex(this.folder) ?? { version: VERSION, id: this.#id, head: "", system: [], nodes: {} };
  }

  #change(change: (index: Index) => void): Index {
    const index = this.#index();
    change(index);
    writeWhole(join(this.folder, "session.json"), JSON.stringify(index));
    return index;
  }

  #row(hash: string, { role }: Node): NodeRow {
    return [hash, role, join(this.folder, `${role}-${hash}`, "msg.txt")];
  }

  #add(index: Index, node: Node, content: string): string {
    const hash = digest(JSON.stringify([node.parent, node.role, content, node.media]));
    if (!Object.hasOwn(index.nodes, hash)) writeWhole(this.#row(hash, node)[2], content);
    index.nodes[hash] = node;
    return hash;
  }

  /** Copies the file under its hash, since the client removes its own. Of one that is no media, only the name is kept. */
  async #keepMedia(reference: string): Promise<string> {
    if (dirname(reference) === join(this.folder, "media"))
      return reference.slice(dirname(reference).length + 1);
    const extension = extensionOf(mediaTypeOf(reference) ?? "");
    const file = extension && (await fileOf(reference).catch(() => undefined));
    return file ? this.#keep(file, extension) : digest(reference) + endingOf(reference);
  }

  async #keep(file: File, extension: string): Promise<string> {
    const bytes = Buffer.from(await file.arrayBuffer());
    const name = digest(bytes.toString("base64")) + extension;
    writeWhole(join(this.folder, "media", name), bytes);
    return name;
  }
}
