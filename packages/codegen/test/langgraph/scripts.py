"""Runs a script for each line of stdin, as `python SCRIPT ARGS` would, and imports LangGraph only once."""

import io
import json
import os
import runpy
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout

for line in sys.stdin:
    root, *sys.argv = json.loads(line)
    os.chdir(root)
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    stdout, stderr, code = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        except SystemExit as stop:
            code = stop.code
        except Exception:
            traceback.print_exc()
            code = 1
    # The next script imports the project anew, so only files carry anything over.
    for name, module in list(sys.modules.items()):
        if (vars(module).get("__file__") or "").startswith(root):
            del sys.modules[name]
    sys.path_importer_cache.clear()
    print(json.dumps({"code": code, "stdout": stdout.getvalue(), "stderr": stderr.getvalue()}), flush=True)
