import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def stubs(root):
    files = (
        file
        for top in ("client/python", "server")
        for file in root.glob(f"{top}/choicebo*/**/*_pb2*")
    )
    return {str(f.relative_to(root)): f.read_text() for f in files if f.suffix in (".py", ".pyi")}


def test_the_committed_stubs_are_what_the_proto_files_generate(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path}
    subprocess.run(["scripts/stubs", tmp_path], cwd=ROOT, env=environment, check=True)
    fresh, committed = stubs(tmp_path), stubs(ROOT)
    assert "client/python/choicebo/v1/service_pb2.py" in fresh
    stale = sorted(name for name in fresh | committed if fresh.get(name) != committed.get(name))
    assert stale == [], "run `make stubs`, and delete the stubs of any proto file that is gone"
