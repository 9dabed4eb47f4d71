"""Times release 0.1.0 for `benchmarks.speed`, in an environment of its own: a request a line in, seconds out."""

import json
import sys
import time

from bonaface import Verifier

verifier = Verifier(sys.argv[1])
for line in sys.stdin:
    method, *arguments = json.loads(line)
    start = time.perf_counter()
    getattr(verifier, method)(*arguments)
    print(time.perf_counter() - start, flush=True)
