import { Component, type ReactNode, Suspense } from "react";
import { Button } from "../ui/controls.tsx";
import { Empty, Loading } from "../ui/feedback.tsx";

/** Holds a view's place while its code loads, and keeps its failure from taking the whole page. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
    return (
      <Empty
        icon="alert"
        title="This view stopped working"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {error.message}
      </Empty>
    );
  }
}
