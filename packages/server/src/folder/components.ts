import { type Components, isLoopId, type LoopDesigner, PRESETS, SAMPLES } from "@graph/formats/loop-designer";
import type { GraphSource } from "@graph/runtime";
import { GraphError, messageOf } from "@graph/spec/errors";
import { isObject, type JsonObject } from "@graph/spec/json";
import { CHOICES_FILE, type Choices, readChoices, writeChoices } from "./choices.ts";
import { type GraphFiles, validGraph } from "./graph-files.ts";
import type { Inspection } from "./inspect.ts";

export interface Activation {
  preset?: string;
  slot?: string;
  alias?: string;
  loop?: string;
  graph_id?: string;
}

/** Where Loop Designer keeps the active graph's id, so that its folders work as they are. */
const META = "_meta.json";
const FIRST_ACTIVE = "killer-research";

export const documentText = (document: unknown): string => `${JSON.stringify(document, null, 2)}\n`;

/** A file may hold the API's `{ id, name, graph }`. */
export function documentIn({ value }: Inspection): JsonObject {
  const outer = isObject(value) ? value : {};
  return outer.nodes === undefined && isObject(outer.graph) ? outer.graph : outer;
}

/** What answers a chat: the alias in each slot, and the active graph. */
export class ActiveComponents {
  readonly designer: LoopDesigner;
  /** By a document's path, its latest run in this process. */
  readonly lastRuns = new Map<string, string>();
  readonly #graphFiles: GraphFiles;
  readonly #warn: (message: string) => void;
  #components: Components;
  #choices: Choices;
  #graphId: string | null = null;

  constructor(
    graphFiles: GraphFiles,
    designer: LoopDesigner,
    preset: string | undefined,
    warn: (message: string) => void,
  ) {
    this.#graphFiles = graphFiles;
    this.designer = designer;
    this.#warn = warn;
    this.#components =
      preset === undefined ? PRESETS.default : designer.activate(PRESETS.default, { preset });
    this.#choices = { slots: {}, preset };
  }

  /** Reads what was active. With `givesSamples`, a folder that has no graphs and never had the samples gets them. */
  async open(givesSamples: boolean): Promise<void> {
    const { folder } = this.#graphFiles;
    this.#restoreChoices();
    try {
      const isNew = !this.#choices.hadSamples && folder.stamp(META) === "";
      if (givesSamples && isNew && (await this.#graphFiles.all()).length === 0) {
        await this.writeSamples();
        this.#setActive(FIRST_ACTIVE);
        return;
      }
      const { active } = JSON.parse(folder.read(META)?.trim() || "{}") as JsonObject;
      if (typeof active === "string") this.#graphId = active;
    } catch (error) {
      this.#warn(`No graph is active. ${error instanceof SyntaxError ? `${META}: ` : ""}${messageOf(error)}`);
    }
  }

  /** Those whose names are free. */
  async writeSamples(): Promise<void> {
    const { folder } = this.#graphFiles;
    for (const [id, sample] of Object.entries(SAMPLES))
      if (!(await this.#graphFiles.byId(id)) && folder.stamp(`${id}.json`) === "")
        folder.write(`${id}.json`, documentText(sample));
    this.#keep({ hadSamples: true });
  }

  /** The `vars` of a Loop Designer run: the active slots, or a preset's, under those that are named. An unknown alias is refused now, since a run keeps its own. */
  varsFor({ preset, ...named }: Readonly<Record<string, unknown>> = {}): Record<string, string> {
    let components = this.#components;
    if (preset !== undefined) components = this.designer.activate(components, { preset: String(preset) });
    for (const [slot, alias] of Object.entries(named))
      if (alias) components = this.designer.activate(components, { slot, alias: String(alias) });
    const { loop: _loop, ...slots } = components;
    return slots;
  }

  slots(): ReturnType<LoopDesigner["slots"]> {
    return this.designer.slots(this.#components);
  }

  /** A valid Loop Designer document, by the id that its API has for it. */
  async document(id: string): Promise<Inspection | undefined> {
    const found = isLoopId(id) ? await this.#graphFiles.find(`${id}.json`) : undefined;
    return found?.graph && found.format === this.designer.name ? found : undefined;
  }

  async list(): Promise<{ active: string | null; graphs: object[] }> {
    const active =
      this.#graphId !== null && (await this.#graphFiles.byId(this.#graphId)) ? this.#graphId : null;
    const ids = (await this.#graphFiles.all()).flatMap(({ path }) => /^(.*)\.json$/.exec(path)?.[1] ?? []);
    const graphs: object[] = [];
    for (const id of ids.sort()) {
      const found = await this.document(id);
      if (!found) continue;
      const { name, version = "1.0", nodes } = documentIn(found);
      const updated_at = this.#graphFiles.folder.modifiedAt(found.path) / 1000;
      const node_count = Object.keys(nodes ?? {}).length;
      graphs.push({
        id,
        name: name || id,
        version,
        node_count,
        owner: null,
        active: id === active,
        updated_at,
      });
    }
    return { active, graphs };
  }

  /** Everything is checked before anything changes. */
  async activate({ preset, slot, alias, loop, graph_id: id }: Activation): Promise<void> {
    const forms = [preset, slot ?? alias, loop].filter((each) => each !== undefined);
    if (forms.length !== 1 || (slot === undefined) !== (alias === undefined))
      throw new GraphError("invalid-call", 'Give exactly one of "preset", "slot" with "alias", and "loop".');
    if (id !== undefined) {
      if (loop !== "graph")
        throw new GraphError("invalid-call", '"graph_id" goes only with "loop": "graph".');
      const found = await this.#graphFiles.openById(id);
      if (!found)
        throw new GraphError("unknown-component", `unknown graph '${id}' (GET /api/graphs lists them)`);
      validGraph(found);
    }
    const change = preset === undefined ? { slot: slot ?? "loop", alias: alias ?? loop ?? "" } : { preset };
    this.#components = this.designer.activate(this.#components, change);
    if (id !== undefined) this.#setActive(id);
    const slots = change.slot === undefined ? this.#components : { [change.slot]: change.alias };
    this.#keep({ slots: { ...this.#choices.slots, ...slots } });
  }

  /** Call it once a file is gone, with the id that it had. */
  forget(path: string, id: string): void {
    this.lastRuns.delete(path);
    if (id === this.#graphId || path === this.#graphId) this.#setActive(null);
  }

  /** What to run for a message. It is fixed here, so a later activation leaves the turn alone. */
  async turn(graphId?: string): Promise<{ graph: GraphSource; vars?: Record<string, string> }> {
    const [components, id] = [this.#components, graphId ?? this.#graphId];
    if (components.loop !== "graph" && graphId === undefined) return this.designer.turn(components);
    const found = id === null ? undefined : await this.#graphFiles.openById(id);
    if (!found && graphId !== undefined)
      throw new GraphError("unknown-graph", `There is no graph "${id}". GET /api/files lists them.`);
    if (!found)
      throw new GraphError(
        "no-active-graph",
        'GraphLoopError: no active graph — save one (POST /api/graphs) then activate with {"loop": "graph", "graph_id": "..."}',
      );
    const graph = validGraph(found);
    return found.format === this.designer.name ? this.designer.turn(components, graph) : { graph };
  }

  #restoreChoices(): void {
    const { preset } = this.#choices;
    try {
      const stored = readChoices(this.#graphFiles.folder);
      // Whoever starts the server with another preset wants its slots, and has said nothing against the graph.
      if (preset !== undefined && preset !== stored.preset)
        stored.slots = stored.slots.loop === "graph" ? { loop: "graph" } : {};
      this.#choices = { ...stored, preset };
    } catch (error) {
      if (GraphError.is(error) && error.code === "newer-version") throw error;
      this.#warn(`The chosen components are forgotten. ${CHOICES_FILE}: ${messageOf(error)}`);
    }
    for (const [slot, alias] of Object.entries(this.#choices.slots)) {
      try {
        this.#components = this.designer.activate(this.#components, { slot, alias });
      } catch (error) {
        this.#warn(`A component that was chosen is not used: ${messageOf(error)}`);
      }
    }
  }

  #keep(change: Partial<Choices>): void {
    this.#choices = { ...this.#choices, ...change };
    try {
      writeChoices(this.#graphFiles.folder, this.#choices);
    } catch (error) {
      this.#warn(`The chosen components will be forgotten at a restart. ${messageOf(error)}`);
    }
  }

  #setActive(id: string | null): void {
    this.#graphId = id;
    try {
      this.#graphFiles.folder.write(META, documentText({ active: id }));
    } catch (error) {
      this.#warn(`The active graph will be forgotten at a restart. ${messageOf(error)}`);
    }
  }
}
