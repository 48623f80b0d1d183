name: template-values
vars:
  word: default
  kept: from-graph
  count: 3
  ratio: 0.25
  flag: false
  nothing: null
  list: [tea, 2, true, null]
  none: []
  map: { b: naïve, a: { deep: [x, y] }, c: {} }
  my-key: dashed
nodes:
  - { id: start, type: input }
  - id: end
    type: output
    prompt: |
      {{task}} / {{   vars.word }} / {{ vars.kept }} / {{ vars.extra }} / {{ node }} / {{ iteration }}
      {{ vars.count }} {{ vars.ratio }} {{ vars.flag }} [{{ vars.nothing }}] {{ vars.none }} {{ vars.my-key }}
      {{ vars.list }}
      {{ vars.map }}
      {{ vars.list.0 }} [{{ vars.list.9 }}] [{{ vars.list.-1 }}] [{{ vars.list.length }}] {{ vars.map.a.deep.1 }} [{{ nope.never }}] [{{ task.length }}] [{{ vars.constructor }}]
      {"single": {task}} {{ task | upper }} {{ vars.list[0] }} {{ 9lives }} {{ my-key }} {{}} {{{ vars.word }}} {{
      vars.word
      }}
edges:
  - { from: start, to: end }
