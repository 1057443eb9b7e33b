"""Compile a copy's modules without running them, and print the paths of their bytecode.

Runs under the project's interpreter, and reads the modules' paths from standard input.
"""

import json
import py_compile
import sys
import warnings

if __name__ == "__main__":
    # A module that warns is left out, since a suite may turn that warning into a failure.
    warnings.simplefilter("error")
    compiled = {}
    for path in json.loads(sys.stdin.readline()):
        mode = py_compile.PycInvalidationMode.CHECKED_HASH
        compiled[path] = py_compile.compile(path, quiet=2, invalidation_mode=mode)
    print(json.dumps({path: cache for path, cache in compiled.items() if cache}))
