test: 1

defaults:
  input: What would two kettles and a toaster cost?
  mock: tool-agent.mock.json

cases:
  - name: it looks up both products, and asks for a quote
    live: [find_products, quote]
    expect:
      calls:
        find_products: [{ query: kettle }, { query: toaster }]
        quote: 1
      output: { $contains: $97.00 }

  - name: a tool that fails does not end the run
    tools:
      quote: { $error: The till is down. }
    expect:
      status: ok
      calls: { quote: 1 }
