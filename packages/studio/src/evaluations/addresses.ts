export const evaluationUrl = (id: string, ...parts: string[]): string =>
  ["api/evaluations", ...[id, ...parts].map(encodeURIComponent)].join("/");

/** How often one that is running is loaded again. */
export const POLL_MS = 3000;
