/** Fills in `{name}`, in one pass. `{{` and `}}` are braces, and so is any other brace, as in an example of JSON. */
export function fillPrompt(template: string, textOf: (name: string) => string): string {
  const pieces = /\{\{|\}\}|\{([\p{L}_][\p{L}\p{N}_]*)\}/gu;
  const isEscaped = template.includes("{{");
  return template.replace(pieces, (piece, name?: string) => {
    if (name !== undefined) return textOf(name);
    return isEscaped ? piece.slice(1) : piece;
  });
}
