import { lazy, type ReactElement } from "react";
import { Boundary } from "./boundary.tsx";
import { Page } from "./page.tsx";
import { href } from "./router.ts";

const DesignView = lazy(async () => ({ default: (await import("../design/design-view.tsx")).DesignView }));

export function GraphPage({ path }: { path: string }): ReactElement {
  return (
    <Page title={path} parent={{ label: "Graphs", href: href() }}>
      <Boundary key={path}>
        <DesignView path={path} />
      </Boundary>
    </Page>
  );
}
