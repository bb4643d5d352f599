"""`--help` is quick because it loads no library but click."""

import subprocess
import sys

LOADED_BY_HELP = """
import sys
before = set(sys.modules)
from stream_rtm.cli import main
main(["--help"], standalone_mode=False)
print(*sorted({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
"""


def test_help_loads_no_heavy_library():
    output = subprocess.check_output([sys.executable, "-c", LOADED_BY_HELP], text=True)
    assert "datasets" in output
    assert output.splitlines()[-1] == "click stream_rtm"
