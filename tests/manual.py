"""The manual's examples, for tests that run them as they are written."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"

# One process for all the commands, as importing torch takes longer than most of them.
_RUNNER = """
import contextlib, io, json, sys
from arena.cli import app
printed = []
for arguments in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert not app(arguments, prog_name="arena", standalone_mode=False), arguments
    printed.append(output.getvalue())
print(json.dumps(printed))
"""


def blocks(page, language):
    """The page's fenced blocks in one language."""
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def run_commands(texts, folder, environment=None):
    """Run the `arena` commands in `texts`, and return what each printed."""
    lines = "".join(texts).replace("\\\n", " ").splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("arena ")]
    assert commands
    options = {"cwd": folder, "env": environment, "input": json.dumps(commands), "text": True}
    return json.loads(subprocess.check_output([sys.executable, "-c", _RUNNER], **options))
