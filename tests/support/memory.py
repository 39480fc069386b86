"""How much memory a process holds, by Linux's account."""

import re
from pathlib import Path


def resident_megabytes(pid, *, peak=False):
    status = Path(f"/proc/{pid}/status").read_text()
    kibibytes = re.search(rf"{'VmHWM' if peak else 'VmRSS'}:\s+(\d+)", status)[1]
    return int(kibibytes) * 1024 / 1e6
