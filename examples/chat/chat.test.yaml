test: 1

cases:
  - name: the first turn starts the conversation
    input: My name is Ada.
    mock: { assistant: "Hello, Ada." }
    expect:
      output: { turn: 1, reply: "Hello, Ada." }

  - name: a later turn extends it
    thread:
      conversation:
        - { role: user, content: My name is Ada. }
        - { role: assistant, content: "Hello, Ada." }
    input: What is my name?
    mock: { assistant: Ada. }
    expect:
      output: { turn: 2, reply: Ada. }
      state:
        conversation:
          $contains: [{ content: My name is Ada. }, { content: What is my name? }, { content: Ada. }]
