import { GraphError } from "@graph/spec/errors";
import { getOwn, isList, isObject, type Json, mapTexts, mapValues } from "@graph/spec/json";
import { type Credential, credentialsIn, REFERENCE, SHORTEST_SECRET, type Variables } from "./credentials.ts";
import { filled, MARK, referencesTo, type Source } from "./references.ts";
import { Secrets } from "./secrets.ts";

export type { Variables };

function mapStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (isList(value)) return value.map((item) => mapStrings(item, change));
  return isObject(value) ? mapValues(value, (field) => mapStrings(field, change)) : value;
}

const NONE: readonly string[] = [];
const NOTHING_GIVEN: Variables = {};

interface Listing {
  names: string[];
  values: (string | undefined)[];
  credentials: Credential[];
  /** For the runs that have no credentials besides. */
  secrets?: Secrets;
}

/** The process's environment. Listing it takes as long as twenty nodes do, so that is done once, if at all. */
export class ProcessEnvironment {
  readonly variables: Variables;
  #isListed = false;
  #listing: Listing | undefined;

  /** What `earlier` found is used again if no variable has changed. */
  constructor(variables: Variables, earlier?: ProcessEnvironment) {
    this.variables = variables;
    if (earlier) this.#listing = earlier.#listing;
  }

  get isListed(): boolean {
    return this.#isListed;
  }

  get listing(): Listing {
    if (this.#isListed) return this.#listing as Listing;
    this.#isListed = true;
    const names = Object.keys(this.variables);
    const values = names.map((name) => this.variables[name]);
    const last = this.#listing;
    if (
      last?.names.length === names.length &&
      names.every((name, at) => name === last.names[at] && values[at] === last.values[at])
    )
      return last;
    this.#listing = {
      names,
      values,
      credentials: names.flatMap((name, at) => credentialsIn(name, values[at])),
    };
    return this.#listing;
  }
}

/**
 * A run's environment variables. Its values flow unchanged: a credential is hidden on its way to a listener or a
 * model, and concealed on its way to the store, from where it can be revealed again.
 */
export class Environment {
  /** The variables that `reveal` needed and did not have. */
  missing: readonly string[] = NONE;
  #declared: readonly string[];
  readonly #inherited: ProcessEnvironment;
  readonly #given: Variables;
  #variables: Variables | undefined;
  #secrets: Secrets | undefined;
  /** One large value often passes through many nodes, and is read only once. */
  readonly #clean: { values?: WeakSet<object> } = {};
  #lastClean = "";

  /** `declared` are credentials whatever their names. */
  constructor(declared: readonly string[], inherited: ProcessEnvironment, given: Variables = NOTHING_GIVEN) {
    this.#declared = declared;
    this.#inherited = inherited;
    this.#given = given;
  }

  /** Copying the process's environment is slow, and most runs never need it. */
  get variables(): Variables {
    this.#variables ??= { ...this.#inherited.variables, ...this.#given };
    return this.#variables;
  }

  /** The given variables for which no process's own may stand in. */
  get ownNames(): string[] {
    const names = Object.keys(this.#given);
    // From a copy of the whole environment, only what is special to the run: the rest describes the machine.
    if (!this.wasGiven("PATH"))
      return names.filter((name) => (this.#read(name) ?? this.#read(name, "process")) !== undefined);
    return names.filter(
      (name) =>
        this.#read(name) !== this.#read(name, "process") ||
        this.#credentialsIn(name, this.#read(name)).length > 0,
    );
  }

  /** The same variables, for a graph that has these credentials too. */
  declaring(names: readonly string[]): Environment {
    return new Environment([...this.#declared, ...names], this.#inherited, this.#given);
  }

  wasGiven(name: string): boolean {
    return Object.hasOwn(this.#given, name);
  }

  /** Not from the copy: on Windows only the process's own environment finds `Path` under `PATH`. */
  #read(name: string, source: Source = "run"): string | undefined {
    const isGiven = source === "given" || (source === "run" && this.wasGiven(name));
    return getOwn(isGiven ? this.#given : this.#inherited.variables, name);
  }

  require(name: string): string {
    const value = this.#read(name);
    if (value !== undefined) return value;
    throw new GraphError(
      "missing-env",
      `The environment variable ${name} is not set. Set it, or add it to .env.`,
    );
  }

  expand<T extends Json | undefined>(value: T): T {
    if (value === undefined) return value;
    const read = (_: string, name: string, fallback?: string): string =>
      fallback === undefined ? this.require(name) : this.#read(name) || fallback;
    return mapStrings(value, (text) => text.replace(REFERENCE, read)) as T;
  }

  get secrets(): Secrets {
    this.#secrets ??= this.#findSecrets();
    return this.#secrets;
  }

  /** Puts `${NAME}` wherever a credential stands. */
  hide<T>(value: T): T {
    return mapTexts(value, (text) => (text.length < SHORTEST_SECRET ? text : this.secrets.hide(text)));
  }

  /** Puts a reference wherever a credential stands. */
  conceal<T>(value: T): T {
    return mapTexts(value, (text) => this.#concealText(text), this.#clean);
  }

  /** Fills the references in. */
  reveal<T>(value: T): T {
    return mapTexts(value, (text) =>
      text.includes(MARK)
        ? filled(
            text,
            (name, source) => this.#fill(name, source),
            (name) => this.#miss(name),
          )
        : text,
    );
  }

  #concealText(text: string): string {
    if (text === this.#lastClean || (text.length < SHORTEST_SECRET && !text.includes(MARK))) return text;
    const concealed = this.secrets.conceal(text);
    if (concealed === text && text.length > this.#lastClean.length / 2) this.#lastClean = text;
    return concealed;
  }

  /** What another run took for a credential is one here too. */
  #fill(name: string, source: Source): string | undefined {
    const value = this.#read(name, source);
    if (value && this.#credentialsIn(name, value).length === 0 && !this.#declared.includes(name)) {
      this.#declared = [...this.#declared, name];
      this.#secrets = this.#clean.values = undefined;
      this.#lastClean = "";
    }
    return value;
  }

  #miss(name: string): void {
    if (!this.missing.includes(name)) this.missing = [...this.missing, name];
  }

  #credentialsIn(name: string, value: string | undefined): Credential[] {
    return credentialsIn(name, value, this.#declared.includes(name));
  }

  #findSecrets(): Secrets {
    const { listing } = this.#inherited;
    if (this.#declared.length === 0 && Object.keys(this.#given).length === 0) {
      listing.secrets ??= new Secrets(listing.credentials.flatMap((each) => referencesTo(each, "run")));
      return listing.secrets;
    }
    const given = Object.entries(this.#given).flatMap(([name, value]) => this.#credentialsIn(name, value));
    const declared = this.#declared.flatMap((name) => this.#credentialsIn(name, this.#read(name, "process")));
    return new Secrets([
      ...given.flatMap((each) => referencesTo(each, "given")),
      ...[...listing.credentials, ...declared].flatMap((each) =>
        referencesTo(each, this.#read(each.name) === each.value ? "run" : "process"),
      ),
    ]);
  }
}
