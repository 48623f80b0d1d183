import { fileURLToPath } from "node:url";

// From src, as in tests, the page is in the build beside it.
const page = import.meta.url.endsWith(".ts") ? "../dist/page" : "./page";

/** The folder of the built page: `index.html` and its assets. Serve it at the root of the API. */
export const pageFolder: string = fileURLToPath(new URL(page, import.meta.url));
