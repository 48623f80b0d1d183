export const FORMAT_NAME = "GraphForge";

/** A stub goes where the graph looks for it only if that place is inside the output folder. */
export const SCAFFOLD_ADVICE = 'To scaffold it, run "graph compile FILE --out ." in the project\'s root.';

/** The warning that a function is in Python. */
export const PYTHON_CODE = "python-code";
