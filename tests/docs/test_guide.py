"""The guide works as it is written, from the export to the backup."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

from tests.docs.pages import GUIDE, ROOT, examples
from tests.services import free_port

PATIENCE_S = 600


def test_the_guide_leads_to_a_running_service(kafka, redis_url, tmp_path):
    python = shlex.quote(sys.executable)
    command = tmp_path / "stream-rtm"
    command.write_text(f'#!/bin/sh\nexec {python} -m stream_rtm "$@"\n')
    command.chmod(0o700)
    steps = [text if kind == "sh" else f"{python} - <<'END'\n{text}END\n" for kind, text in examples(GUIDE)]
    script = "".join(steps).replace("8000", str(free_port()))
    variables = {"KAFKA_BOOTSTRAP": kafka, "REDIS_URL": redis_url, "PYTHONPATH": str(ROOT)}
    variables |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "no_proxy": "localhost"}
    with subprocess.Popen(
        ["bash", "-euc", script],
        cwd=tmp_path,
        env=os.environ | variables,
        stdout=(tmp_path / "output").open("w"),
        start_new_session=True,
    ) as shell:
        try:
            assert shell.wait(PATIENCE_S) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # the worker, if a step has failed
    output = (tmp_path / "output").read_text()
    assert "median per activity" in output
    assert "Sent 300 events to claims.events" in output
    assert "A100 is due 2023-0" in output
    assert (tmp_path / "backup/model/model.json").exists()
