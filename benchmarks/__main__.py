"""Measure the arena's speed against its targets, and print a Markdown table."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.setting import Setting
from benchmarks.table import HEADER, line
from benchmarks.timing import Failure, apart

GROUPS = (
    "kernels",
    "tournaments",
    "training",
    "learning",
    "modelling",
    "atom",
    "presets",
    "frame",
    "large",
    "commands",
)
PACKAGES = "marl-arena", "numpy", "numba", "onnxruntime", "torch", "pygame-ce", "mpe2", "lbforaging"
JAX_VERSIONS = (
    "from importlib.metadata import version;"
    "print(*(f'{name} {version(name)}' for name in ('jaxmarl', 'jax', 'flax')), sep=', ')"
)


def _paths(text: str) -> str:
    """Made absolute, as peers run in another folder. A link to Python must stay a link."""
    paths = [Path(part).expanduser().absolute() for part in text.split(":")]
    if missing := [str(path) for path in paths if not path.exists()]:
        raise argparse.ArgumentTypeError(f"{', '.join(missing)} does not exist")
    return ":".join(map(str, paths))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=GROUPS, help="may be repeated")
    parser.add_argument("--quick", action="store_true", help="one short round: rough figures")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    peers = parser.add_argument_group("peers that you have installed; the others are skipped")
    for flag, metavar, meaning in (
        ("--jaxmarl", "PYTHON", "an interpreter that has jaxmarl"),
        ("--jaxmarl-checkout", "DIR", "JaxMARL's repository, for its MAPPO baseline"),
        ("--smaclite", "DIR[:DIR...]", "the import path of smaclite and of what it needs"),
        ("--epymarl", "DIR[:DIR...]", "likewise for EPyMARL's src folder; it imports smaclite"),
    ):
        peers.add_argument(flag, type=_paths, metavar=metavar, help=meaning)
    options = parser.parse_args()
    if sys.platform != "linux":
        parser.error("holding a process to one core needs Linux")
    if options.jaxmarl_checkout and not options.jaxmarl:
        parser.error("--jaxmarl-checkout needs --jaxmarl too")
    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"--json {options.json}: give a file in a folder that exists")
    return options


def describe_machine(jaxmarl: str | None) -> dict[str, str]:
    cpu = Path("/proc/cpuinfo").read_text()
    facts = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)$", cpu, re.MULTILINE))
    name = facts.pop("model name", platform.machine())
    details = [f"{key} {value}" for key, value in facts.items()]
    details.append(f"{'with' if 'avx512_bf16' in cpu else 'without'} AVX-512 bfloat16")
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{package} {version(package)}" for package in PACKAGES]
    if jaxmarl:
        asked = subprocess.run([jaxmarl, "-c", JAX_VERSIONS], capture_output=True, text=True)
        if asked.returncode:
            raise Failure(f"--jaxmarl {jaxmarl}: jaxmarl is not installed there.")
        versions.append(asked.stdout.strip())
    return {
        "hardware": f"{name} ({', '.join(details)}), {len(os.sched_getaffinity(0))} cores",
        "load before the run": f"{os.getloadavg()[0]:.2f}",
        "versions": ", ".join(versions),
    }


def main() -> int:
    options, rows, failed = parse(), [], False
    os.environ |= {"OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
    machine, started = describe_machine(options.jaxmarl), time.perf_counter()
    with TemporaryDirectory() as scratch:
        setting = Setting(Path(scratch), *(getattr(options, key) for key in Setting._fields[1:]))
        print(HEADER, flush=True)
        for group in options.only or GROUPS:
            try:
                measured = apart(setting.measure, group)
            except Exception as error:  # the other groups are still worth their minutes
                failed = True
                print(f"{group} failed. {type(error).__name__}: {error}", file=sys.stderr)
            else:
                rows += measured
                print(*(line(row.cells()) for row in measured), sep="\n", flush=True)

    machine["run time"] = f"{time.perf_counter() - started:.0f} s"
    print()
    print(*(f"- {key.capitalize()}: {value}" for key, value in machine.items()), sep="\n")
    if options.quick:
        print("- A quick run: one short round, with each peer at a single batch size")
    if options.json:
        results = machine | {"quick": options.quick, "rows": [row.to_dict() for row in rows]}
        options.json.write_text(json.dumps(results, indent=2) + "\n")
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(str(failure))
