// Each project transforms the sources for itself, so one for each package would cost most of a minute.
const FOLDERS = "{packages/*,plugins/*,scripts}/test/**";

export default [
  {
    extends: true as const,
    test: { name: "node", include: [`${FOLDERS}/*.test.ts`], exclude: ["**/*.service.test.ts"] },
  },
  {
    extends: true as const,
    test: {
      name: "services",
      include: [`${FOLDERS}/*.service.test.ts`],
      testTimeout: 180_000,
      hookTimeout: 180_000,
      expect: { poll: { timeout: 10_000 } },
    },
  },
];
