use_default_settings: true
# The web search plugin asks for JSON, which is off by default.
search:
  formats: [html, json]
