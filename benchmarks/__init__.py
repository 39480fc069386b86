"""The project's measurements. README.md lists them and says how to run one."""

import os

# Set before NumPy and torch load, so that every method and every child process gets one thread.
for _variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_variable] = "1"
