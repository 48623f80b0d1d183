import type { DocumentPath, Json, JsonObject } from "@graph/spec";
import { isList, isObject, toText } from "@graph/spec/json";
import type { ReactElement } from "react";
import { Button, IconButton } from "../../ui/controls.tsx";
import { useDesign } from "../context.ts";
import { freshName, listOf, objectOf, without } from "../dialects/dialect.ts";
import { namesAt } from "../dialects/names.ts";
import {
  alwaysChooses,
  failureTargets,
  targetsOf,
  withChoiceRenamed,
  withFailureTargets,
  withTargets,
} from "../dialects/wiring.ts";
import * as codecs from "./codecs.ts";
import { Group } from "./groups.tsx";
import { NameInput, PickField, SelectField, TextField } from "./inputs.tsx";

/** Where a version 1 node leads: to nodes, or by choices to nodes. */
export function NextFields({ at }: { at: DocumentPath }): ReactElement {
  const { draft } = useDesign();
  const node = objectOf(draft.get(at));
  const { next } = node;
  const path = [...at, "next"];
  const ids = namesAt(draft.state.document, ["nodes"]);
  const addChoice = (): void => {
    const ways = objectOf(next);
    draft.set(path, { ...ways, [freshName("choice", ways)]: isObject(next) ? [] : (next ?? []) });
  };
  const rename = (from: string, to: string): void => {
    if (Object.hasOwn(objectOf(next), to)) draft.refuse(`There is a choice "${to}" already.`);
    // A value cannot say where a key such as "2" goes, so the key is renamed in its place first.
    else
      draft.edit([
        { op: "rename", path: [...path, from], to },
        { op: "set", path: at, value: withChoiceRenamed(node, from, to) },
      ]);
  };
  const described = (way: Json | undefined, description: Json | undefined): Json =>
    description === undefined
      ? withTargets(undefined, targetsOf(way))
      : { ...(isObject(way) ? way : { to: way ?? [] }), description };
  const add = (
    <Button isHarmless variant="ghost" icon="plus" onClick={addChoice}>
      Add choice
    </Button>
  );

  if (!isObject(next) && (!alwaysChooses(node) || next !== undefined))
    return (
      <div className="design-group">
        <PickField
          path={path}
          label="Next"
          picked={targetsOf(next)}
          options={ids}
          onChange={(to) => draft.set(path, to.length > 0 ? withTargets(next, to) : undefined)}
        />
        {add}
      </div>
    );
  return (
    <Group label="Choices" hint={next ? undefined : "Each wire that you draw from this node is a choice."}>
      {namesAt(draft.state.document, path).map((name, index) => {
        const way = objectOf(next)[name];
        const here = [...path, name];
        return (
          <div key={index} className="design-item">
            <NameInput
              path={here}
              label={`Name of choice ${index + 1}`}
              onRename={(to) => rename(name, to)}
            />
            <div className="stack">
              <PickField
                path={here}
                label="Leads to"
                picked={targetsOf(way)}
                options={ids}
                onChange={(to) => draft.set(here, withTargets(way, to))}
              />
              <TextField
                path={[...here, "description"]}
                label="When to choose it"
                via={{
                  value: objectOf(way).description,
                  set: (text) => draft.set(here, described(way, text), here.join("\n")),
                }}
              />
            </div>
            <IconButton
              icon="close"
              label={`Remove choice ${name}`}
              onClick={() => draft.set(at, withChoiceRenamed(node, name))}
            />
          </div>
        );
      })}
      {add}
    </Group>
  );
}

export function FailureFields({ at, canRoute }: { at: DocumentPath; canRoute: boolean }): ReactElement {
  const { draft } = useDesign();
  const node = objectOf(draft.get(at));
  const path = [...at, "on_failure"];
  const hasDefault = draft.get(["defaults", "on_failure"]) !== undefined;
  const isRouted = isObject(node.on_failure);
  const set = (value: Json | undefined): unknown => draft.set(path, value === "route" ? { next: [] } : value);
  return (
    <>
      <SelectField
        path={isRouted ? [...path, ""] : path}
        label="On failure"
        unset={hasDefault ? "As the defaults say" : "Fail the run"}
        options={[...(hasDefault ? ["abort"] : []), "skip", ...(canRoute ? ["route"] : [])]}
        names={{ abort: "Fail the run", skip: "Go on without its result", route: "Send the error to a node" }}
        via={{ value: isRouted ? "route" : node.on_failure, set }}
      />
      {isRouted && (
        <PickField
          path={path}
          label="The error goes to"
          picked={failureTargets(node)}
          options={namesAt(draft.state.document, ["nodes"])}
          onChange={(to) => draft.set(at, withFailureTargets(node, to))}
        />
      )}
    </>
  );
}

const TESTS = {
  if: "An expression holds",
  contains: "The source contains",
  equals: "The source is",
  matches: "The source matches",
  not_empty: "The source has text",
};

export function RuleFields({ at }: { at: DocumentPath }): ReactElement {
  const { draft } = useDesign();
  const path = [...at, "rules"];
  const rules = listOf(draft.get(path)).map(objectOf);
  const choices = namesAt(draft.state.document, [...at, "next"]);
  const withTest = (rule: JsonObject, test: string): JsonObject => ({
    [test]: test === "not_empty" ? true : "",
    ...without(rule, ...Object.keys(TESTS)),
  });
  return (
    <Group
      label="Rules"
      hint="The first that holds decides. If none does, the default or else the model chooses."
    >
      {rules.map((rule, index) => {
        const here = [...path, index];
        const test = Object.keys(TESTS).find((key) => key in rule) ?? "if";
        const isData = test === "not_empty" || isList(rule[test]);
        return (
          <div key={index} className="design-item">
            <SelectField
              path={[...here, ""]}
              label={`Test of rule ${index + 1}`}
              options={Object.keys(TESTS)}
              names={TESTS}
              via={{ value: test, set: (chosen) => draft.set(here, withTest(rule, toText(chosen))) }}
            />
            <div className="stack">
              <TextField
                path={[...here, test]}
                label={test === "if" ? "Expression" : "Value"}
                codec={codecs.kept(isData ? codecs.data : codecs.text)}
              />
              <SelectField path={[...here, "choice"]} label="Then choose" options={choices} />
            </div>
            <IconButton
              icon="close"
              label={`Remove rule ${index + 1}`}
              onClick={() => draft.set(rules.length > 1 ? here : path, undefined)}
            />
          </div>
        );
      })}
      <Button
        variant="ghost"
        icon="plus"
        disabled={choices.length === 0}
        onClick={() =>
          draft.edit([
            {
              op: "insert",
              path: [...path, rules.length],
              value: { contains: "", choice: choices[0] ?? "" },
            },
          ])
        }
      >
        Add rule
      </Button>
    </Group>
  );
}
