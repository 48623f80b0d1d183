/** Whether a file is a graph in TypeScript, which must be run to be read. */
export const isGraphModule = (file: string): boolean => file.endsWith(".graph.ts");
