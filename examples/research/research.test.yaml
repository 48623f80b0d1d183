test: 1

defaults:
  input: Do heat pumps work in cold climates?
  mock: research.mock.json

cases:
  - name: each question is looked up, and the report gets every finding
    expect:
      visits: { look_up/each: 2, plan: 1 }
      prompts:
        report: { $matches: field-trial.*sizing }

  - name: a researcher searches, and reads a page
    mock:
      look_up/0:
        - $tool_calls: [{ name: web.search, args: { query: heat pump field trial } }]
        - $tool_calls: [{ name: web.fetch, args: { url: "https://example.org/field-trial" } }]
        - { finding: It still saves power., urls: ["https://example.org/field-trial"] }
    tools:
      web.search:
        { results: [{ title: A field trial, url: "https://example.org/field-trial", snippet: Two winters. }] }
      web.fetch: { title: A field trial, text: It still saves power. }
    expect:
      calls: { web.search: 1, web.fetch: [{ url: "https://example.org/field-trial" }] }
      prompts:
        report: { $contains: It still saves power. }

  - name: a gap leads to one more round, and no third
    mock:
      review: [{ choice: more, reason: Nothing on running costs. }]
    expect:
      visits: { plan: 2, report: 1 }
      prompts:
        plan: { $contains: Nothing on running costs. }
