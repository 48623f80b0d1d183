// Between them, these have every key of the format.

export const BESIDE = {
  "child.yaml": `
graph: { state_fields: { messages: "List[BaseMessage]", notes: "List[str]" } }
nodes: { look: {} }
edges: [{ start: START, end: look }, { start: look, end: END }]`,
  "configs/config.yaml": `
models:
  chat: { name: large, provider: ollama, temperature: 0.2 }
  embedding: { name: small, provider: openai }
vector_store: { name: qdrant, url: "http://store.invalid", collection: notes, api_key: "\${STORE_KEY}" }
ingestion: { urls: ["http://site.invalid/a", notes] }`,
  "templates/brief.prompt": "Answer {question} as {tone}.",
};

export const GRAPHFORGE = [
  `
version: "1.0"
graph:
  source_dir: desk
  state_schema: graphs.state.Desk
  state_fields: { messages: "List[BaseMessage]", next: str, notes: "List[str]" }
  shared_fields: [messages]
  memory: { type: sqlite, db_path: desk.db }
nodes:
  boss: { type: supervisor, provider: groq, llm: small, route_field: next, system_prompt: templates/brief.prompt, routes_to: [clerk, porter] }
  clerk: { graphRef: child.yaml, description: Looks things up }
  porter: { module: graphs.nodes.porter, function: porter, async_fn: true, chains: [brief] }
  close: {}
chains:
  brief: { module: graphs.chains.brief, runnable: brief, llm: ollama/small, temperature: 0.5, prompt: brief, tools: [clock, shelf] }
tools:
  clock: { module: graphs.tools.clock, function: clock, description: The time }
  shelf: { source: mcp, server_url: "http://shelf.invalid/mcp" }
edges:
  - { type: standard, start: START, end: boss }
  - { type: supervisor_route, start: boss, routes_to: [clerk, porter], end: close }
  - { type: tool_loop, start: porter, tool_node: kit, end: close }
  - { type: standard, start: close, end: END }`,
  `
graph:
  state_type: pydantic
  stream_mode: values
  state_fields:
    question: str
    jobs: "List[Dict[str, int]]"
    total: { type: int, reducer: sum }
    seen: "Annotated[list, operator.add]"
    tone: "Optional[Literal['dry', 'warm']]"
    extra: dict
  reducers: { extra: merge }
nodes: { split: {}, work: {}, gather: { interrupt_after: true }, mend: {}, sign: {} }
retriever: { provider: sqlite, collection: notes, embedding_model: ollama/small, top_k: 2 }
edges:
  - { type: standard, start: START, end: split }
  - { type: fan_out, start: split, target: work, field: jobs, key: job, end: gather }
  - { type: conditional, start: gather, router: { module: routers.router, function: judge }, mappings: { again: mend, done: sign } }
  - { type: standard, start: mend, end: sign, interrupt_before: true }
  - { type: standard, start: sign, end: END }`,
  `
name: short
state: { type: typeddict, fields: { question: str, ready: bool } }
graph: { memory: { type: in_memory } }
nodes: { one: {}, two: {} }
edges:
  - { type: conditional, start: START, router: { function: first }, mappings: [one, two] }
  - { type: conditional, start: one, router: { function: second }, mappings: { more: two, stop: END }, interrupt_before: true }
  - { type: standard, start: two, end: human_review, interrupt_before: true }`,
];
