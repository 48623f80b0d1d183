graph:
  name: forge
  source_dir: src/forge
  state_fields:
    messages: List[BaseMessage]
    topics: List[str]
    found: { type: "List[str]", reducer: { module: reducers, function: joined } }
    rounds: int
nodes:
  plan: { description: Picks topics. }
  dig: {}
  sum_up: {}
tools:
  search: { description: Searches. }
edges:
  - { start: START, end: plan }
  - { start: plan, type: fan_out, target: dig, field: topics, key: topic, end: sum_up }
  - start: sum_up
    type: conditional
    router: { module: routers, function: again }
    mappings: { more: plan, enough: END }
