"""python -m benchmarks [NAME ...]. With no name, every benchmark that needs no real model."""

import argparse
import os
import re
import tempfile
from pathlib import Path

from benchmarks import calls, commands, crowd, embedded, engine, screens

DEFAULT_MEASURES = [
    *engine.MEASURES,
    *commands.MEASURES,
    calls.measure_api,
    *screens.MEASURES,
    crowd.measure_crowd,
]
measures = {
    measure.__name__.removeprefix("measure_"): measure
    for measure in (*DEFAULT_MEASURES, embedded.measure_embedded)
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=" ".join(measures))
parser.add_argument(
    "--oasis", type=os.path.abspath, metavar="PYTHON", help="of an environment that has OASIS"
)
parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the two sample projects here")
parser.add_argument("--only", type=re.compile, default="", help="of commands, api or screens")
options = parser.parse_args()
if unknown := set(options.names) - set(measures):
    parser.error(f"there is no benchmark {', '.join(unknown)}")

print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
with tempfile.TemporaryDirectory() as scratch:
    options.keep = (options.keep or Path(scratch)).resolve()
    for measure in [measures[name] for name in options.names] or DEFAULT_MEASURES:
        print(f"\n## {measure.__name__.removeprefix('measure_')}", flush=True)
        for label, figure in measure(options):
            print(f"{label:<52} {figure}", flush=True)
