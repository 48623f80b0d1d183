import type { WrittenFile, WrittenNode, WrittenTool } from "@graph/spec/internal";
import type { BuiltInReducer } from "@graph/spec/plan";
import type { Context, Value } from "../extensions/handler.ts";
import type { Awaitable } from "../extensions/store.ts";
import type { AiSdkTool, Tool, ToolCallContext } from "../extensions/tool.ts";
import type { DefinedGraph } from "./defined.ts";
import type { AnySchema, Declared, Fields, Keyword, TypeName } from "./field-types.ts";

// The keys come from the shapes that a file is read with, so a new key needs nothing here. Only those that take more
// than a file's do, or that name a node, are written out.

/** `Keys` as a file has them, less those that are `Replaced`. */
type Rest<Keys, Replaced extends keyof Keys> = Omit<Keys, Replaced>;

export interface NodeContext<Input, State, Update> extends Omit<Context, "input" | "state" | "update"> {
  readonly input: Readonly<Input>;
  readonly state: Readonly<State>;
  /** Writes to the fields in the node's `writes`, through their reducers, when the node finishes. */
  update(patch: Update): void;
}

type Targets<Id> = Id | readonly Id[];

interface Wiring<Id> {
  /** A node, a list of nodes that start together, or a map from choice to either. */
  next?: Targets<Id> | { readonly [choice: string]: Targets<Id> | { to: Targets<Id>; description?: string } };
  /** Nodes whose visit counts start afresh when this one runs. */
  reset?: Targets<Id>;
  on_failure?: "abort" | "skip" | { next: Targets<Id> };
}

type Keys<Type extends keyof WrittenNode, Replaced extends keyof WrittenNode[Type] = never> = Omit<
  WrittenNode[Type],
  Replaced | keyof Wiring<never>
>;

interface AgentNode<Id> extends Keys<"agent", "output">, Wiring<Id> {
  output?: Fields;
}

interface GateNode<Id> extends Keys<"gate">, Wiring<Id> {}

interface TranscribeNode<Id> extends Keys<"transcribe">, Wiring<Id> {}

interface GenerateNode<Id> extends Keys<"generate">, Wiring<Id> {}

interface HumanNode<Id> extends Keys<"human", "form">, Wiring<Id> {
  form?: Fields;
}

interface ReceiveNode<Id> extends Keys<"receive", "output">, Wiring<Id> {
  output?: Fields;
}

/** Any value. The `""` has a function without parameters, which is read before its node's `output`, keep its literals. */
type Returned = "" | NonNullable<unknown> | null | undefined | { [name: string]: Returned } | Returned[];

/** As a conditional type, it is worked out before the function is read, so `{ size: "s" }` keeps its literal type. */
type NodeFunction<NodeContext, Output> = unknown extends Output
  ? (args: Value, context: NodeContext) => Awaitable<Returned> | Awaitable<void>
  : (args: Value, context: NodeContext) => Awaitable<Declared<Output, "input">>;

interface CodeNode<Id, NodeContext, Output> extends Keys<"code", "run" | "output">, Wiring<Id> {
  output?: Output extends AnySchema ? Output : Output & Fields;
  /** A function of the node's rendered `with`, or `./file.ts#name`. */
  run?: string | NoInfer<NodeFunction<NodeContext, Output>>;
}

interface CommandNode<Id> extends Keys<"command", "output">, Wiring<Id> {
  output?: Fields | "media";
}

interface ToolNode<Id> extends Keys<"tool">, Wiring<Id> {}

interface TransformNode<Id> extends Keys<"transform">, Wiring<Id> {}

interface MapNode<Id, NodeContext> extends Keys<"map", "each">, Wiring<Id> {
  each: GraphNode<never, NodeContext>;
}

interface ChildNode<Id> extends Keys<"graph", "file" | "nodes">, Wiring<Id> {
  /** A graph from `defineGraph`, or the path of a file. */
  file?: string | DefinedGraph;
  nodes?: Readonly<Record<string, GraphNode<string, Context>>>;
}

interface OutputNode<Id> extends Keys<"output">, Wiring<Id> {}

type GraphNode<Id, NodeContext, Output = unknown> =
  | AgentNode<Id>
  | GateNode<Id>
  | TranscribeNode<Id>
  | GenerateNode<Id>
  | HumanNode<Id>
  | ReceiveNode<Id>
  | CodeNode<Id, NodeContext, Output>
  | CommandNode<Id>
  | ToolNode<Id>
  | TransformNode<Id>
  | MapNode<Id, NodeContext>
  | ChildNode<Id>
  | OutputNode<Id>;

/** A child may inherit the tool, so `input` has no type. */
export interface CallContext<State, Update> extends Omit<ToolCallContext, "state" | "update"> {
  readonly state: Readonly<State>;
  /** Writes to the fields in the tool's `writes`, through their reducers, when its node finishes. */
  update(patch: Update): void;
}

type ToolFunction<Args, CallContext> = (args: Args, context: CallContext) => unknown;

interface ToolEntry<Input, CallContext> extends Rest<WrittenTool, "run" | "input" | "graph"> {
  input?: Input & Fields;
  /** A function of the checked arguments, a tool, or `./file.ts#name`. */
  run?: string | ToolFunction<Declared<Input, "output">, CallContext> | Tool | AiSdkTool;
  /** A graph from `defineGraph`, or the path of a file. */
  graph?: string | DefinedGraph;
  /** It goes with `inputSchema`, as in the AI SDK. With `input`, write `run`. */
  execute?: never;
}

interface SdkEntry extends AiSdkTool, Pick<WrittenTool, "with" | "writes" | "max_chars"> {
  /** It goes with `input`. With `inputSchema`, write `execute`. */
  run?: never;
}

interface ReducedField {
  type?: unknown;
  /** A function must be pure: it runs again when a run is resumed. */
  reduce?: BuiltInReducer | `${string}${"/" | "#"}${string}` | ((current: Value, written: Value) => unknown);
  scope?: "run" | "thread";
  [keyword: string]: Value;
}

/** An array type has a `reduce` of its own, which the compiler would quote at a misspelt reducer. */
type List = object & ArrayLike<unknown>;

export type StateFields = AnySchema | { readonly [name: string]: TypeName | AnySchema | List | ReducedField };

interface NotAKeyOfAStateField {
  "A state field takes type, reduce, scope and the keywords of a field": never;
}

/** The compiler does not look for stray keys in a type that it has inferred. */
type WithoutStrayKeys<State> = State extends AnySchema
  ? unknown
  : {
      [Name in keyof State]: State[Name] extends AnySchema | readonly unknown[]
        ? unknown
        : State[Name] extends { type: unknown } | { reduce: unknown }
          ? Record<Exclude<keyof State[Name], Keyword | "type" | "reduce" | "scope">, NotAKeyOfAStateField>
          : unknown;
    };

/** `Tools` has each tool's `input`, and `Nodes` each node's `output`. */
export interface Definition<Input, Output, State, Tools, Nodes, NodeContext, CallContext>
  extends Rest<
    WrittenFile,
    "graph" | "input" | "output" | "state" | "tools" | "start" | "nodes" | "finally"
  > {
  graph?: 1;
  /** Default `{ task: "string" }`. */
  input?: Input;
  output?: Output;
  /** A field with a schema and a reducer is `{ type: schema, reduce }`. */
  state?: State & StateFields & NoInfer<WithoutStrayKeys<State>>;
  tools?: {
    [Alias in keyof Tools]:
      | ToolEntry<Tools[Alias], CallContext>
      | ToolFunction<Value, CallContext>
      | Pick<Tool, "name">
      | SdkEntry;
  };
  /** Default: the first node. */
  start?: Targets<NoInfer<keyof Nodes>>;
  nodes: { [Id in keyof Nodes]: GraphNode<NoInfer<keyof Nodes>, NodeContext, Nodes[Id]> };
  finally?: GraphNode<never, NodeContext>;
}
