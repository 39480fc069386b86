"""Installs choicebo in a virtual environment, with the CPU build of torch wherever it can be had.

No fit uses a GPU, but PyPI's torch for Linux depends on gigabytes of CUDA. This runs before
anything is installed, so it uses only the standard library, and old Pythons can parse it.
"""

import argparse
import os
import re
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONSTRAINTS = ROOT / "constraints.txt"
OLDEST_PYTHON = (3, 11)
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# How long that index may stay silent. A firewall that drops packets costs twice this.
SILENCE_SECONDS = 15

TOO_OLD = """choicebo needs Python {}.{} or later, and this is {}.{}.
Debian 12 and Ubuntu 24.04 have one. Ubuntu 22.04 does not: install a newer Python there, and name
it, as in `make demo PYTHON=python3.12`."""
NO_VENV = """This Python cannot make a virtual environment. On Debian or Ubuntu, first run:
    sudo apt update && sudo apt install python{}.{}-venv"""
NO_CPU_BUILD = """The CPU build of torch could not be had, so pip will download the default build.
On PyPI that is about 3 GB, mostly CUDA, which choicebo does not use. To avoid it, press Ctrl-C,
set TORCH_INDEX to a mirror of PyTorch's CPU index, and run this again."""


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--venv", type=Path, default=ROOT / ".venv", help="default: .venv")
    parser.add_argument("--extra", default="bridge", help="of pyproject.toml; default: bridge")
    parser.add_argument("--only-torch", action="store_true", help="for a layer of an image")
    options = parser.parse_args(arguments)

    python = environment(options.venv)
    install_torch(python)
    if not options.only_torch:
        say("Installing choicebo and its other dependencies, which takes a minute or two.")
        install(python, "--quiet", "--editable", f"{ROOT}[{options.extra}]")
        activate = os.path.relpath(python.with_name("activate"))
        source = "" if os.name == "nt" else "source "
        say(f"Installed. To have the `choicebo` command in a terminal, run: {source}{activate}")


def environment(folder):
    """The Python of the virtual environment in `folder`, which is made unless it has a pip."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(TOO_OLD.format(*OLDEST_PYTHON, *sys.version_info))
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (python.exists() and installed_version(python, "pip")):
        if not find_spec("ensurepip"):
            sys.exit(NO_VENV.format(*sys.version_info))
        venv.create(folder, symlinks=os.name != "nt", with_pip=True)
    return python


def install_torch(python):
    version = re.search(r"^torch==(\S+)", CONSTRAINTS.read_text(), re.MULTILINE)[1]
    if installed_version(python, "torch").partition("+")[0] == version:
        return
    say(f"Installing the CPU build of torch {version}, a download of up to 200 MB.")
    # Only Linux has CUDA in the default build.
    if sys.platform == "linux" and not install_cpu_build(python, version):
        say(NO_CPU_BUILD)
        install(python, "torch")
    else:
        install(python, "--quiet", "torch")


def install_cpu_build(python, version):
    """Tries the sources that pip is set to use, and then PyTorch's index. False if both fail."""
    # Only a CPU build matches "+cpu". Its dependencies come later, from pip's usual sources.
    command = [python, "-m", "pip", "install", "--quiet", "--no-deps", f"torch=={version}+cpu"]
    if subprocess.run(command, stderr=subprocess.DEVNULL).returncode == 0:
        return True
    index = os.environ.get("TORCH_INDEX") or CPU_INDEX
    command += ["--index-url", index, "--retries", "1", "--timeout", str(SILENCE_SECONDS)]
    return subprocess.run(command).returncode == 0


def install(python, *arguments):
    command = [python, "-m", "pip", "install", "--constraint", CONSTRAINTS, *arguments]
    if status := subprocess.run(command).returncode:
        sys.exit(status)


def installed_version(python, package):
    """Empty if the package is not installed."""
    code = f"import importlib.metadata as m; print(m.version({package!r}), end='')"
    return subprocess.run([python, "-c", code], capture_output=True, text=True).stdout


def say(text):
    print(text, flush=True)


if __name__ == "__main__":
    main()
