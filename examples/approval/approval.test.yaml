test: 1

defaults:
  input: Order 1042 arrived broken. I paid $120 and want it back.
  mock: approval.mock.json

cases:
  - name: a large refund waits for a person
    expect:
      waiting: [support]

  - name: an approved refund is paid, and the reply is sent
    answers:
      support: approve
      sign_off: { choice: send, postscript: Sorry again. }
    expect:
      calls:
        refund: [{ order: "1042", amount: 120 }]
      output:
        reply: { $contains: order 1042 }
        postscript: Sorry again.

  - name: a small refund needs nobody
    mock:
      support:
        - $tool_calls: [{ name: refund, args: { order: "7", amount: 20 } }]
        - We have refunded $20.
    expect:
      waiting: [sign_off]
      prompts:
        sign_off: { $contains: We have refunded $20. }

  - name: a reply that nobody signs off in three days is discarded
    answers:
      support: reject
      sign_off: { $timeout: true }
    expect:
      path: [support, sign_off, discarded]
      output: The reply was discarded.
