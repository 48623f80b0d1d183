/** The file of the graph that a test file tests. `named` is its `graph` key. It loads the parser only when called. */
export async function graphFileOfTest(file: string, named: unknown): Promise<string | undefined> {
  return (await import("./graph/find.ts")).graphFileOf(file, named, []);
}
