"""Runs a notebook's code cells in order. Given code, runs the first cell and then that.

Prints one JSON object: for each cell's id, or "code", what it printed.
"""

import contextlib
import io
import json
import sys
from pathlib import Path


def main(notebook, code=None):
    cells = [
        (cell["id"], "".join(cell["source"]))
        for cell in json.loads(Path(notebook).read_text())["cells"]
        if cell["cell_type"] == "code"
    ]
    if code:
        cells[1:] = [("code", code)]
    variables = {}
    printed = {}
    for name, source in cells:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(compile(source, name, "exec"), variables)  # noqa: S102 - the project's own notebook
        printed[name] = output.getvalue()
    variables["spark"].stop()
    json.dump(printed, sys.stdout)


main(*sys.argv[1:])
