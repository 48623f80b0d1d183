import type { Diagnostic } from "@graph/spec";

// What the server sends, as far as the page reads it.

export interface FileRow {
  path: string;
  id: string;
  format: string;
  name: string;
  description?: string;
  valid: boolean;
  errors: number;
  warnings: number;
  nodes: number;
  revision: string;
  updatedAt: number;
}

export interface GraphFile extends FileRow {
  text: string;
  diagnostics: Diagnostic[];
  references: Record<string, string | null>;
}
