const packages = ["spec", "runtime", "providers", "cli"];

export default [
  ...packages.map((name) => ({
    extends: true as const,
    test: { name, include: [`packages/${name}/test/**/*.test.ts`], exclude: ["**/*.service.test.ts"] },
  })),
  { extends: true as const, test: { name: "repository", include: ["scripts/test/**/*.test.ts"] } },
  {
    extends: true as const,
    test: { name: "services", include: ["{packages,plugins}/*/test/**/*.service.test.ts"] },
  },
];
