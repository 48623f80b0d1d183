export interface McpOptions {
  /** How long a server may be silent, where the graph gives no `timeout`. Default 60. */
  timeoutSeconds?: number;
  /** How long progress may keep one call going. Default 3,600. */
  maxCallSeconds?: number;
}
