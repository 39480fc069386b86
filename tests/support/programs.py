"""The programs that `client/conformance/build` makes."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

CLIENT = Path(__file__).parents[2] / "client"
OUT = CLIENT / "conformance/out"
_CLASSES = [OUT / "java", CLIENT / "java/target/*", CLIENT / "java/target/lib/*"]
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"]
JAVA += ["-cp", os.pathsep.join(map(str, _CLASSES))]

SCENARIOS = {
    "python": [sys.executable, CLIENT / "conformance/scenario.py", "blocking"],
    "asyncio": [sys.executable, CLIENT / "conformance/scenario.py", "asyncio"],
    "typescript": ["node", OUT / "typescript/scenario.mjs"],
    "cpp": [OUT / "cpp/scenario"],
    "java": [*JAVA, "Scenario"],
    "http": [sys.executable, CLIENT / "conformance/scenario_http.py"],
}
CONTROLLERS = {
    "python": [sys.executable, CLIENT / "python/examples/controller.py"],
    "typescript": ["node", CLIENT / "typescript/build/controller.js"],
    "cpp": [OUT / "cpp/choicebo/controller"],
    "java": [*JAVA, "Controller"],
}


@contextmanager
def converse(command, **variables):
    """A running program with piped input and output. It is killed when the block ends."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("CHOICEBO_")}
    with subprocess.Popen(
        command,
        env=inherited | {"PYTHONUTF8": "1"} | {k: str(v) for k, v in variables.items()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        bufsize=1,
    ) as program:
        try:
            yield program
        finally:
            program.kill()
