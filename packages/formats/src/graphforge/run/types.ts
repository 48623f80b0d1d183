import type { Context, Json, JsonObject } from "@graph/runtime";

// What the user's modules export, and what they are given.

type Awaitable<T> = T | Promise<T>;
// biome-ignore lint/suspicious/noExplicitAny: the shapes are in the YAML file, which TypeScript cannot see
type Any = any;
type AnyState = Record<string, Any>;

export interface ToolCall {
  id: string;
  name: string;
  args: Json;
}

/** An entry of a `List[BaseMessage]` field. */
export interface Message {
  role: "user" | "assistant" | "system" | "tool";
  content: string;
  /** A later message with the same id replaces this one. */
  id?: string;
  name?: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  status?: "error";
}

/** Text is a user's message, and a pair is a role and a text. */
export type MessageLike = Message | string | readonly [role: string, content: string];

/** The fields to write. One that holds messages takes one or a list. */
export type Update<State = AnyState> = {
  [Field in keyof State]?: State[Field] extends readonly Message[] | undefined
    ? Message | string | readonly MessageLike[]
    : State[Field];
};

/** Writes `update`, and runs `goto` next, besides the nodes that the edges lead to. */
export interface Command<State = AnyState, Name extends string = string> {
  goto: Name | "END" | readonly Name[];
  update?: Update<State>;
}

/** The user's message; a conversation; or the prompt's variables, among which `input` and `messages` are those two. */
export type ChainInput = string | readonly MessageLike[] | Readonly<Record<string, unknown>>;

export interface Chain {
  /** The model's text, or what the chain's own module makes of the input. */
  invoke(input: ChainInput): Promise<Any>;
  /** The model's whole message. Its `tool_calls` are left to a `tool_loop`. */
  reply(input: ChainInput): Promise<Message>;
  /** An object that fits this JSON Schema. */
  json(input: ChainInput, schema: JsonObject): Promise<Any>;
}

export interface Passage {
  source: string;
  heading: string;
  text: string;
  score: number;
}

/** Its calls are journalled, so a resume does not repeat them. */
export interface NodeContext<Chains extends string = string, Tools extends string = string>
  extends Pick<Context, "signal" | "key" | "visit" | "run" | "step"> {
  /** Those that the node lists. */
  readonly chains: Readonly<Record<Chains, Chain>>;
  /** Those of the file. Text stands for `{ query }`. */
  readonly tools: Readonly<Record<Tools, (args: string | Record<string, unknown>) => Promise<Any>>>;
  /** Searches the file's `retriever`. */
  retrieve(query: string): Promise<Passage[]>;
  /** In a supervisor's own module: the route that its model picks. */
  decide(): Promise<string>;
}

/** A fan_out's worker gets `{ [key]: item }` as its state. */
export type NodeFunction<State = AnyState, Input = State> = (
  state: Readonly<Input>,
  context: NodeContext,
  // biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement is a node too
) => Awaitable<Update<State> | Command<State> | void>;

/** Gives one or more keys of the edge's `mappings`. It sees the state with its node's update. */
export type Router<State = AnyState, Key extends string | number | boolean = string> = (
  state: Readonly<State>,
) => Awaitable<Key | readonly Key[]>;

/** Takes the place of a chain's `invoke`. `chain` is the chain as the YAML describes it. */
export type ChainFunction<Input = Any, Output = unknown> = (input: Input, chain: Chain) => Awaitable<Output>;

/** For other arguments, export `{ input, run }` with a schema. */
export type ToolFunction = (args: { query: string }, context: Pick<Context, "signal" | "key">) => unknown;

/** It runs again when a journal is replayed, so it must be pure. */
export type Reducer<Value = Any, Written = Value> = (current: Value, written: Written) => Value;
