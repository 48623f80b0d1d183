/**
 * The binding cuts text at a NUL and replaces lone surrogates, which would make different names equal.
 * JSON's escapes keep both, and leave an ordinary name as it is.
 */
export function encodeName(name: string): string {
  return JSON.stringify(name).slice(1, -1);
}

export function encodeOptional(name: string | undefined): string | null {
  return name === undefined ? null : encodeName(name);
}

export function decodeName(stored: string): string {
  return JSON.parse(`"${stored}"`);
}
