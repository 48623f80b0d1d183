import type * as v from "valibot";
import type { ModelCalls } from "../analysis/model-calls.ts";
import type { Json, JsonObject, JsonSchema } from "../json/values.ts";
import type { NodeBase, PlanNode, StateField } from "../plan/plan.ts";
import type { Type } from "../typing/type.ts";
import type { GraphDraft, NodeDraft, Use } from "../v1/draft.ts";
import type { Inference } from "../v1/inference.ts";
import type { CommonKeys, Keys } from "../v1/keys.ts";
import type { NodeReader } from "../v1/node-reader.ts";
import type { Spot } from "../v1/place.ts";

/** The part of a node's plan that nodes of other types do not have. */
type OwnPart<Node> = Node extends unknown ? Omit<Node, keyof NodeBase> : never;

export type Reader<Entries extends v.ObjectEntries> = NodeReader<Keys<Entries> & CommonKeys>;

/**
 * All that the check, the proofs and the diagrams know about one type of node. What a run also needs to know is in
 * `plan/node-features.ts`, apart from this, so that running a plan does not load the parser.
 */
export interface NodeType<
  Node extends PlanNode = PlanNode,
  Entries extends v.ObjectEntries = v.ObjectEntries,
> {
  // Reading the file

  /** Its keys, besides those that every node has. */
  keys: Entries;
  /** The keys that it takes from the file's `defaults`, besides those that every node takes. */
  defaults?: v.ObjectEntries;
  /** Whether one of those applies to a node that is written with `keys`. Default: true. */
  takesDefault?(key: string, keys: JsonObject, namesAChoice: () => boolean): boolean;
  /**
   * Whether a default `retry`, `timeout` and `on_failure` apply. They do not to a node that waits or only evaluates,
   * nor to one that holds other nodes, where retries would multiply.
   */
  failsByItself: boolean;
  /** Other nodes run inside it. */
  holdsNodes?: true;
  /** Whether a node that is written with `keys` has a model write plain text. */
  writesProse?(keys: JsonObject): boolean;
  /** The graph file that it includes. It is asked before any key is checked, to refuse a graph that is too large. */
  includedFile?(written: JsonObject): Json | undefined;
  /** Reports mistakes in its keys through the reader. Undefined if the node is too broken to have a plan. */
  lower(
    reader: Reader<Entries>,
    inner: InnerLowering,
  ): OwnPart<Node> | undefined | Promise<OwnPart<Node> | undefined>;

  // Types

  /** The type of what its work gives. */
  resultType(node: Node, draft: NodeDraft, inference: Inference): Type;
  /** Whether it may give `{ choice, reason }` instead, as any node does that is exhausted. */
  mayOnlyChoose?(node: Node): boolean;
  /** Advice for an expression that reads a field of its result, when the result has no fields. */
  fieldsAdvice?: string;
  /** Names that its `set` can read, besides `result`. */
  namesInSet?: Use["locals"];
  /** Reports the values in its keys that cannot fit where they go. */
  checkValues?(node: Node, draft: NodeDraft, inference: Inference): void;

  // Proofs and lint

  /** The state fields that it reads other than through an expression. */
  stateReads?(node: Node, draft: NodeDraft): [field: string, Spot][];
  /** The state fields that it writes other than through `set`. */
  stateWrites?(node: Node, draft: NodeDraft): [field: string, Spot][];
  /** What bounds and caps count. Null if it never calls a model. */
  modelCalls: ModelCalls<Node> | null;
  /** Whether it is worth running when nothing reads its result. Its tools and the nodes inside it are judged apart. */
  hasEffects(node: Node): boolean;
  /** Whether it reads `previous` because a key was left out, so that no template in the file shows it. */
  readsPreviousByDefault?(node: Node): boolean;
  /** Whether it works nothing out, so that its purpose may be only to fork or to join branches. */
  isPassThrough?(node: Node): boolean;

  // Diagrams

  /** The brackets of its Mermaid shape. Null if it is drawn as a frame around the nodes inside it. */
  brackets: Brackets | null;
  /** Whether it is drawn as an agent that remembers its earlier visits. */
  isResident?(node: Node): boolean;
  /** A remark under its title. */
  note?(node: Node): string | undefined;
}

export type Brackets = [open: string, close: string];

/** Lowers the graph that a node runs. `shared` are the state fields that it has in common with its parent. */
export interface ChildLowering {
  inlineChild(
    owner: NodeDraft,
    nodes: Record<string, unknown>,
    input: JsonSchema,
    shared: StateField[],
  ): Promise<GraphDraft>;
  /** Undefined if the file cannot be read as a graph, which it reports. */
  fileChild(owner: NodeDraft, file: string, shared: StateField[]): Promise<GraphDraft | undefined>;
}

interface InnerLowering extends ChildLowering {
  /** Lowers the node under the key `each`. */
  each(written: Json): Promise<NodeDraft>;
}

/** What a key that is left out often stands for. */
export const PREVIOUS = "{{ previous }}";
