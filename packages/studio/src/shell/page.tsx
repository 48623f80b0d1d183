import { type ReactElement, type ReactNode, useEffect } from "react";

interface PageProps {
  title: string;
  /** Before the title: the way back. */
  parent?: { label: string; href: string };
  /** After the title. */
  tools?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, tools, children }: PageProps): ReactElement {
  useEffect(() => {
    document.title = `${title} · Graph Studio`;
  }, [title]);
  return (
    <>
      <header className="page-header">
        {parent && (
          <a className="page-parent" href={parent.href}>
            {parent.label}
          </a>
        )}
        <h1 className="truncate">{title}</h1>
        {tools}
      </header>
      <div className="page-body">{children}</div>
    </>
  );
}
