"""Builds or updates an environment for `environment.sh`: `install.py run|all|dev|lock FOLDER <STAMP`."""

import ctypes.util
import fcntl
import importlib.util
import subprocess
import sys
import venv
from pathlib import Path

import system_packages

ROOT = Path(__file__).resolve().parent.parent
PIP_ARGUMENTS = {
    "run": ["--editable", ".[report]"],
    "all": ["--editable", ".[all]"],
    "dev": ["--editable", ".[dev]"],
    "lock": ["uv>=0.8"],
}
ALSO_SERVES = {"all": ["run"], "dev": ["run", "all"]}
WARM_UP = """
from stream_rtm import Engine, train
from stream_rtm.logs.simulator import Simulation
log = Simulation(cases=200).log()
Engine(train(log[:-100])).process(log)
"""


def create(folder: Path) -> None:
    """Make an empty environment, unless a whole one of this Python version is there."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    if (folder / "bin" / version).exists() and (folder / "bin" / "pip").exists():
        return
    if importlib.util.find_spec("ensurepip") is None:
        system_packages.install(f"{version}-venv")
    venv.create(folder, clear=True, symlinks=True, with_pip=True)


def need_openmp() -> None:
    """LightGBM's wheel needs the library and does not hold it."""
    if sys.platform == "linux" and not ctypes.util.find_library("gomp"):
        system_packages.install("libgomp1")


def install(purpose: str, folder: Path) -> None:
    print(f"Installing packages into {folder}. The first time, this takes about a minute.", flush=True)
    create(folder)
    pip = [str(folder / "bin" / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--constraint", "requirements.lock", *PIP_ARGUMENTS[purpose]], cwd=ROOT):
        sys.exit("pip failed: see above. If pyproject.toml has changed, run scripts/lock first.")
    if purpose != "lock":
        need_openmp()
        print("Compiling the event loops.", flush=True)
        if subprocess.call([str(folder / "bin" / "python"), "-c", WARM_UP], cwd=ROOT):
            sys.exit("The installed package does not run: see above.")


def main(purpose: str, folder: Path, recipe: str) -> None:
    folder.parent.mkdir(exist_ok=True)
    with folder.with_suffix(".busy").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        stamp = folder / f"{purpose}.stamp"
        if (folder / "bin" / "python").exists() and stamp.exists() and stamp.read_text() == recipe:
            return  # another process did the work while this one waited
        for old in folder.glob("*.stamp"):
            old.unlink()
        install(purpose, folder)
        for served in [purpose, *ALSO_SERVES.get(purpose, [])]:
            (folder / f"{served}.stamp").write_text(recipe)


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]), sys.stdin.read())
    except system_packages.InstallError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
