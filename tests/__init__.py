import os
from pathlib import Path

# Tests and benchmarks each have a WORKBENCH_HOME of their own, but share the compiled kernels.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).with_name("__pycache__")))
os.environ.setdefault("WORKBENCH_PRECOMPILE", "0")  # so that no window starts a compiling process
