/** One word of a command that a person will paste into a POSIX shell, or on Windows into PowerShell. */
export function quote(word: string): string {
  if (process.platform === "win32")
    return /^[\w:./\\-][\w@+=:./\\-]*$/.test(word) ? word : `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
