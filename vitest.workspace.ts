const packages = [
  "spec",
  "runtime",
  "providers",
  "mcp",
  "formats",
  "codegen",
  "server",
  "studio",
  "cli",
  "agents",
];
const plugins = ["sqlite", "files", "shell", "web-search", "retrieval", "telegram"];

const projectIn = (folder: string) => (name: string) => ({
  extends: true as const,
  test: { name, include: [`${folder}/${name}/test/**/*.test.ts`], exclude: ["**/*.service.test.ts"] },
});

export default [
  ...packages.map(projectIn("packages")),
  ...plugins.map(projectIn("plugins")),
  {
    extends: true as const,
    test: { name: "repository", include: ["scripts/test/**/*.test.ts"], exclude: ["**/*.service.test.ts"] },
  },
  {
    extends: true as const,
    test: {
      name: "services",
      include: ["{packages,plugins}/*/test/**/*.service.test.ts", "scripts/test/**/*.service.test.ts"],
    },
  },
];
