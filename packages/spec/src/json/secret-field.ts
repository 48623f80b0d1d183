import type { JsonSchema } from "./values.ts";

const SECRET_NAME = /passw|passphrase|secret|credential|(api|private)[_-]?key|token$/i;

/** Whether a form's field asks for a secret, by its name or its schema, or has a field inside it that does. */
export function isSecretField(name: string, field: JsonSchema = {}): boolean {
  return (
    SECRET_NAME.test(name) ||
    field.writeOnly === true ||
    field.format === "password" ||
    (field.items !== undefined && isSecretField("", field.items)) ||
    Object.entries(field.properties ?? {}).some((inner) => isSecretField(...inner))
  );
}
