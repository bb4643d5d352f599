"""Installs what pip cannot: programs and libraries from the packages of Debian or Ubuntu."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path


class InstallError(Exception):
    """Something that is needed is missing, and could not be installed."""


def install(package: str) -> None:
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not all(shutil.which(program) for program in [*sudo, "apt-get"]):
        raise InstallError(f"Install {package} (Debian's name for it) with your system's package manager.")
    print(f"Installing the system package {package}.", file=sys.stderr, flush=True)
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120"]
    with Path(__file__).open() as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # apt-get update does not wait for another
        # One unreachable source fails the update, though the package may well come from another.
        subprocess.call([*apt, "update"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        command = [*apt, "install", "--yes", "--no-install-recommends", package]
        if subprocess.call(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL):
            raise InstallError(f"apt-get could not install {package}: see above.")


def program(name: str, package: str) -> str:
    """Return `name`, once that program is on the PATH."""
    if shutil.which(name) is None:
        install(package)
    return name
