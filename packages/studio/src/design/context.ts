import type { Catalog } from "@graph/server/internal";
import { createContext, use } from "react";
import type { Selection } from "../canvas/diagram.ts";
import type { Problem } from "./checking/checker.ts";
import type { Draft } from "./draft.ts";

/** What the server has to offer to a graph. */
export interface Designing {
  draft: Draft;
  problems: readonly Problem[];
  catalog?: Catalog;
  select(selection: Selection): void;
}

export const DesignContext = createContext<Designing | undefined>(undefined);

export const useDesign = (): Designing => use(DesignContext) as Designing;
