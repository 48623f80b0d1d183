import { basename, dirname, resolve } from "node:path";
import { type Diagnostic, InvalidGraphError } from "@graph/spec";
import { GraphError, messageOf } from "@graph/spec/errors";
import {
  type Place,
  type PlacedDocument,
  readDocument,
  readTestFile,
  tidyDiagnostics,
} from "@graph/spec/internal";
import type { Json } from "@graph/spec/json";
import { checkInput } from "@graph/spec/plan";
import { loadWith } from "../../load.ts";
import { withPlaceholders } from "../../platform/node-media.ts";
import { nodePlatform } from "../../platform/node-platform.ts";
import { programOf } from "../../program.ts";
import type { Given, TestCase, TestedGraph, TestOptions } from "./case.ts";
import { checkExpect } from "./check-expect.ts";
import { NOTHING_GIVEN, type OpenFile, readGiven } from "./check-given.ts";
import { AT_KEY, reportRefusal } from "./checks.ts";
import { beside, graphFileOf, TEST_FILE } from "./find.ts";
import { readExpectedFiles } from "./given-media.ts";
import { GraphIndex } from "./graph-index.ts";

/** Reads test files and checks them against their graphs, each of which is loaded once. */
export class TestFiles {
  readonly diagnostics: Diagnostic[] = [];
  readonly #options: TestOptions;
  readonly #subjects = new Map<string, Promise<TestedGraph | undefined>>();

  constructor(options: TestOptions) {
    this.#options = options;
  }

  /** Undefined if the graph is invalid. */
  subject(file: string, namedAt?: Place): Promise<TestedGraph | undefined> {
    const load = async (): Promise<TestedGraph | undefined> => {
      try {
        const graph = await loadWith(nodePlatform, file, { formats: this.#options.formats });
        return {
          file,
          graph,
          names: new GraphIndex(await programOf(graph.plan, graph.dir), this.#options.formats),
        };
      } catch (error) {
        if (error instanceof InvalidGraphError) this.diagnostics.push(...error.diagnostics);
        else this.#unreadable(file, error, namedAt);
        return undefined;
      }
    };
    const subject = this.#subjects.get(resolve(file)) ?? load();
    this.#subjects.set(resolve(file), subject);
    return subject;
  }

  /** None if the file has an error. `text` stands in for a file that is not written yet. */
  async cases(file: string, text?: string): Promise<TestCase[]> {
    const found: Diagnostic[] = [];
    const cases = await this.#check(file, text, found);
    const diagnostics = tidyDiagnostics(found);
    for (const diagnostic of diagnostics) this.diagnostics.push(diagnostic);
    return diagnostics.some(({ severity }) => severity === "error") ? [] : cases;
  }

  async #check(file: string, text: string | undefined, found: Diagnostic[]): Promise<TestCase[]> {
    const read = text === undefined ? await this.#open(file, found) : readDocument(text, file, found);
    if (!read) return [];
    const { document, place } = read;
    const written = readTestFile(document.value, place);
    if (place.at("graph").damaged) return [];
    const graphFile = await graphFileOf(file, written.graph, this.#options.searchPaths ?? []);
    if (graphFile === undefined) {
      const expected = basename(file).replace(TEST_FILE, ".graph.yaml");
      place.error(
        "missing-file",
        `There is no "${expected}" beside this file. Name the graph to test with "graph".`,
      );
      return [];
    }
    const subject = await this.subject(graphFile, place.at("graph"));
    if (!subject) return [];

    const { names } = subject;
    const files = new Map<string, Promise<PlacedDocument | undefined>>();
    const open: OpenFile = async (path, at) => {
      if (!files.has(path)) files.set(path, this.#open(beside(file, path), found, at));
      const script = await files.get(path);
      return script && { value: script.document.value, place: script.place };
    };
    let [defaults, sharedInput]: [Given, Place?] = [NOTHING_GIVEN];
    for (const { given, place: at } of written.defaults) {
      defaults = await readGiven(given, at, defaults, names, open);
      if (given.input !== undefined) sharedInput = at.at("input");
    }
    const cases: TestCase[] = [];
    for (const { name, given: keys, expect, skip, place: at } of written.cases) {
      // It may be skipped because it no longer fits the graph.
      if (skip !== undefined) {
        cases.push({ name, subject, given: defaults, expect, skip, place: at });
        continue;
      }
      const given = await readGiven(keys, at, defaults, names, open);
      const inputAt = (keys.input === undefined && sharedInput) || at.at("input");
      const { root } = names.program;
      const input = (): Json => withPlaceholders(root.plan.input, given.input ?? {}, dirname(file));
      reportRefusal(inputAt, () => checkInput(root, input(), "The input"), AT_KEY);
      const expected = await readExpectedFiles(expect, at.at("expect"));
      checkExpect(expected, at.at("expect"), names);
      cases.push({ name, subject, given, expect: expected, place: at });
    }
    return cases;
  }

  async #open(file: string, found: Diagnostic[], namedAt?: Place): Promise<PlacedDocument | undefined> {
    try {
      const text = await nodePlatform.readText(file);
      if (text === undefined) throw new GraphError("missing-file", `There is no file "${file}".`);
      return readDocument(text, file, found);
    } catch (error) {
      this.#unreadable(file, error, namedAt);
      return undefined;
    }
  }

  #unreadable(file: string, error: unknown, namedAt: Place | undefined): void {
    const [code, message] = [GraphError.is(error) ? error.code : "unreadable-file", messageOf(error)];
    if (namedAt) namedAt.error(code, message);
    else
      this.diagnostics.push({
        code,
        severity: "error",
        message,
        file,
        line: 1,
        column: 1,
        sourceLine: "",
        length: 0,
      });
  }
}
