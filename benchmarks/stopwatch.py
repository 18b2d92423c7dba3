"""Run a command, and print its seconds, peak resident MB and output as JSON.

On Linux a child's peak memory starts at its parent's, so the measuring parent has to be a small one.
"""

import json
import resource
import subprocess
import sys
from time import perf_counter

if __name__ == "__main__":
    start = perf_counter()
    finished = subprocess.run(sys.argv[1:], capture_output=True, encoding="utf-8", check=False)
    seconds = perf_counter() - start
    if finished.returncode:
        sys.exit(f"{finished.stderr}\nThe command ended with status {finished.returncode}.")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([seconds, peak / 1e6, finished.stdout]))
