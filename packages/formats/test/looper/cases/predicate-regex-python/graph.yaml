name: predicate-regex-python
nodes:
  - { id: start, type: input }
  - id: implicit_nocase
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "Kettle"
    rules:
      - matches: "KETTLE"
        choice: hit
  - id: inline_i
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "Kettle"
    rules:
      - matches: "(?i)^kettle$"
        choice: hit
  - id: line_anchors
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "one\ntwo\nthree"
    rules:
      - matches: "^two$"
        choice: hit
  - id: named_group
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "lot 482"
    rules:
      - matches: 'lot (?P<x>\d+)'
        choice: hit
  - id: named_backref
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "so so good"
    rules:
      - matches: '\b(?P<w>\w+) (?P=w)\b'
        choice: hit
  - id: named_backref_no
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "so very good"
    rules:
      - matches: '\b(?P<w>\w+) (?P=w)\b'
        choice: hit
  - id: text_start
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "one\ntwo"
    rules:
      - matches: '\Atwo'
        choice: hit
  - id: text_end
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "one\ntwo"
    rules:
      - matches: 'two\Z'
        choice: hit
  - id: text_end_no
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "one\ntwo"
    rules:
      - matches: 'one\Z'
        choice: hit
  - id: dot_newline
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "a\nb"
    rules:
      - matches: "a.b"
        choice: hit
  - id: inline_s
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "a\nb"
    rules:
      - matches: "(?s)a.b"
        choice: hit
  - id: inline_x
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "ab12"
    rules:
      - matches: '(?x) ab \d+  # trailing remark'
        choice: hit
  - id: lookbehind
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "cost $30"
    rules:
      - matches: '(?<=\$)\d{2}'
        choice: hit
  - id: loose_escapes
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "a-b #1"
    rules:
      - matches: 'a\-b\ \#1'
        choice: hit
  - id: end
    type: output
    join: any
    prompt: |
      implicit_nocase={{ data.implicit_nocase.choice }}
      inline_i={{ data.inline_i.choice }}
      line_anchors={{ data.line_anchors.choice }}
      named_group={{ data.named_group.choice }}
      named_backref={{ data.named_backref.choice }}
      named_backref_no={{ data.named_backref_no.choice }}
      text_start={{ data.text_start.choice }}
      text_end={{ data.text_end.choice }}
      text_end_no={{ data.text_end_no.choice }}
      dot_newline={{ data.dot_newline.choice }}
      inline_s={{ data.inline_s.choice }}
      inline_x={{ data.inline_x.choice }}
      lookbehind={{ data.lookbehind.choice }}
      loose_escapes={{ data.loose_escapes.choice }}
edges:
  - { from: start, to: implicit_nocase }
  - { from: implicit_nocase, to: end, when: hit }
  - { from: implicit_nocase, to: end, when: miss }
  - { from: start, to: inline_i }
  - { from: inline_i, to: end, when: hit }
  - { from: inline_i, to: end, when: miss }
  - { from: start, to: line_anchors }
  - { from: line_anchors, to: end, when: hit }
  - { from: line_anchors, to: end, when: miss }
  - { from: start, to: named_group }
  - { from: named_group, to: end, when: hit }
  - { from: named_group, to: end, when: miss }
  - { from: start, to: named_backref }
  - { from: named_backref, to: end, when: hit }
  - { from: named_backref, to: end, when: miss }
  - { from: start, to: named_backref_no }
  - { from: named_backref_no, to: end, when: hit }
  - { from: named_backref_no, to: end, when: miss }
  - { from: start, to: text_start }
  - { from: text_start, to: end, when: hit }
  - { from: text_start, to: end, when: miss }
  - { from: start, to: text_end }
  - { from: text_end, to: end, when: hit }
  - { from: text_end, to: end, when: miss }
  - { from: start, to: text_end_no }
  - { from: text_end_no, to: end, when: hit }
  - { from: text_end_no, to: end, when: miss }
  - { from: start, to: dot_newline }
  - { from: dot_newline, to: end, when: hit }
  - { from: dot_newline, to: end, when: miss }
  - { from: start, to: inline_s }
  - { from: inline_s, to: end, when: hit }
  - { from: inline_s, to: end, when: miss }
  - { from: start, to: inline_x }
  - { from: inline_x, to: end, when: hit }
  - { from: inline_x, to: end, when: miss }
  - { from: start, to: lookbehind }
  - { from: lookbehind, to: end, when: hit }
  - { from: lookbehind, to: end, when: miss }
  - { from: start, to: loose_escapes }
  - { from: loose_escapes, to: end, when: hit }
  - { from: loose_escapes, to: end, when: miss }
