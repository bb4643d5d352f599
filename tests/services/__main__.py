"""`scripts/services CMD...`: runs CMD beside the services, and passes on its signals and exit status."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from scripts.system_packages import InstallError
from tests.services import ServiceError, kafka_service, redis_service
from tests.services.signals import KEYBOARD_SIGNALS, heeded, signals_put_off

USAGE = (
    "usage: scripts/services CMD...\nRuns CMD beside Kafka and Redis, with KAFKA_BOOTSTRAP and REDIS_URL set."
)


def in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def run_beside_services(command: list[str]) -> int:
    child: subprocess.Popen[bytes] | None = None

    def on_signal(number: int, _frame: object) -> None:
        if child is None:
            sys.exit(128 + number)
        # A terminal sends Ctrl-C to the command as well, and a second one would cut its clean-up short.
        if not (number in KEYBOARD_SIGNALS and in_foreground()):
            child.send_signal(number)

    for number in heeded():
        signal.signal(number, on_signal)
    with redis_service() as redis_url, kafka_service() as bootstrap:
        addresses = {"KAFKA_BOOTSTRAP": bootstrap, "REDIS_URL": redis_url}
        with signals_put_off():
            child = subprocess.Popen(command, env=os.environ | addresses)
        status = child.wait()
    return status if status >= 0 else 128 - status


def main(command: list[str]) -> int:
    if not command or command[0] in ("-h", "--help"):
        print(USAGE, file=sys.stdout if command else sys.stderr)
        return 0 if command else 2
    if shutil.which(command[0]) is None:
        print(f"scripts/services: {command[0]}: command not found", file=sys.stderr)
        return 127
    try:
        return run_beside_services(command)
    except (ServiceError, InstallError, OSError) as error:
        print(f"scripts/services: {error}", file=sys.stderr)
        return 125


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
