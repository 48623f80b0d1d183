/** One file of a compile's output. */
export interface OutputFile {
  /** From the output folder, with forward slashes. */
  path: string;
  content: string;
  /** A generated file follows the graph. A stub is written once, and is then the user's. */
  kind: "generated" | "stub";
}
