import type { ReactElement } from "react";
import { fileUrl } from "../api/client.ts";
import { useGet } from "../api/hooks.ts";
import type { GraphFile } from "../api/types.ts";

export function DesignView({ path }: { path: string }): ReactElement {
  return <pre>{useGet<GraphFile>(fileUrl(path)).data?.text}</pre>;
}
