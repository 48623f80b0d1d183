import type { Catalog, GraphFile } from "@graph/server/internal";
import type { DocumentPath } from "@graph/spec";
import { createContext, use } from "react";
import type { Selection } from "../canvas/diagram.ts";
import type { Problem } from "./checking/problem.ts";
import type { Draft } from "./draft/draft.ts";

export type OpenFile = Pick<GraphFile, "path" | "id" | "text" | "revision" | "references">;

/** What the server has to offer to a graph. */
export interface Designing {
  draft: Draft;
  problems: readonly Problem[];
  catalog?: Catalog;
  /** The fields that must not be folded away. */
  wanted: readonly DocumentPath[];
  select(selection: Selection): void;
}

export const DesignContext = createContext<Designing | undefined>(undefined);

export const useDesign = (): Designing => use(DesignContext) as Designing;
