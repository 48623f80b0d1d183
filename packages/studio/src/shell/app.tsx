// First, so that the token has left the address before the router reads it.
import "../api/token.ts";
import "./shell.css";
import type { ReactElement } from "react";
import { isLocked } from "../api/token.ts";
import { GraphPage } from "./graph-page.tsx";
import { Navigation } from "./navigation.tsx";
import { useRoute } from "./router.ts";
import { SignIn } from "./sign-in.tsx";

export function App(): ReactElement {
  const [section = "graphs", path] = useRoute();
  if (isLocked.use()) return <SignIn />;
  return (
    <div className="app">
      <Navigation current={section} waiting={0} />
      <main>{path && <GraphPage path={path} />}</main>
    </div>
  );
}
