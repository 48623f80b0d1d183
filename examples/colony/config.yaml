# A note that you put in inbox/ is summarised into summaries/, and each summary is filed in archive/.
#
#   graph agents leader
#   echo "Order more paper. The printer jams on Mondays." > inbox/note.txt
#   cat archive/*
#   graph agents shutdown

models:
  small:
    # A script stands in for a model, so that this runs with nothing installed. For a real one, write:
    #   provider: { type: openai, server_command: "llama-server --port 8338 --jinja -m model.gguf" }
    provider: { type: plugin, name: ./ag-provider-stand-in.mjs }

agents:
  summariser:
    inputs: [inbox]
    output: summaries
    model: small
    prompt: Count the words of the note. Then give its main point in one sentence, with the count.
    tools: [./ag-tool-count.mjs]
    history_limit: 1

  archivist:
    inputs: [summaries]
    output: archive
    graph: archivist.graph.yaml
