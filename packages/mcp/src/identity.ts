/** How Graph introduces itself to a peer. The version is that of the tools and results that it offers. */
export const IDENTITY = { name: "graph", version: "1" };
