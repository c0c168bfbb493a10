#!/usr/bin/env python3
"""Judges reports on what collect.sh left in FOLDER, and prints the table: judge.py WARPSIGHT FOLDER [PATTERN].

exact: the line, every guilty thread of the warp and the address are there and right. open: right, but one of them is
missing. wrong: the line, a thread or an address is false. Exits 1 if anything is wrong.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MODES = ("light", "whole", "live", "sanitizer")
Thread = tuple[str, str]


@dataclass
class Truth:
    """What the program says of itself."""

    place: str
    addresses: dict[Thread, set[int]]


def marked_lines() -> dict[str, str]:
    places = {}
    for source in sorted(Path(__file__).parent.glob("*.cu")):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if mark := re.search(r"// fault: (\w+)", line):
                places[mark[1]] = f"{source.name}:{number}"
    return places


def read_truth(place: str, output: str) -> Truth:
    truth = Truth(place, {})
    for block, thread, address in re.findall(r"^guilty (\S+) (\S+) (\S+)", output, re.MULTILINE):
        truth.addresses.setdefault((block, thread), set()).update([] if address == "-" else [int(address, 16)])
    return truth


def text(index: list[int]) -> str:
    return ",".join(map(str, index))


def warp_of(thread: Thread, extent: list[int]) -> tuple[str, int]:
    x, y, z = map(int, thread[1].split(","))
    return thread[0], ((z * extent[1] + y) * extent[0] + x) // 32


def judge_report(truth: Truth, report: dict[str, Any]) -> str:
    places = [f"{Path(frame['file']).name}:{frame['line']}" for frame in report["frames"] if frame.get("line")]
    own = [place for place in places if place.split(":")[0] == truth.place.split(":")[0]]
    if own and own[0] != truth.place:
        return f"wrong: line {own[0]}"
    culprit = report["culprit"]
    if culprit["block"] and all(block != text(culprit["block"]) for block, _ in truth.addresses):
        return "wrong: block"
    named = {(text(it["block"]), text(it["thread"])): it["address"] for it in culprit["threads"]}
    for thread, address in named.items():
        if thread not in truth.addresses:
            return f"wrong: thread {thread}"
        if address and truth.addresses[thread] and int(address, 16) not in truth.addresses[thread]:
            return f"wrong: address {address}"
    if not named:
        return "open: no thread"
    first = next(iter(named))
    extent = report["launch"]["block_dim"]
    if any(warp_of(thread, extent) == warp_of(first, extent) and thread not in named for thread in truth.addresses):
        return "open: not every thread"
    if truth.addresses[first] and not named[first]:
        return "open: no address"
    return "exact" if own else "open: no line"


def judge_sanitizer(truth: Truth, output: str) -> str:
    """Checks the program's own account: whether compute-sanitizer's first error has the same line and thread."""
    found = re.search(r"by thread \(([\d,]+)\) in block \(([\d,]+)\)", output)
    if not found:
        return "silent"
    if (found[2], found[1]) not in truth.addresses:
        return "differs"
    first_error = output.split("\n========= \n")[0]
    return "agrees" if re.search(re.escape(truth.place) + r"\b", first_error) else "same thread"


def judge(warpsight: str, log: Path, place: str) -> str:
    output = log.read_text(errors="replace")
    truth = read_truth(place, output)
    if not truth.addresses:
        return ""
    if log.name.endswith(".sanitizer.txt"):
        return judge_sanitizer(truth, output)
    dump = log.with_suffix(".core")
    if dump.exists():
        command = [warpsight, "explain", "--json", str(dump)]
        output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    start = re.search(r'^\{\s*"schema"', output, re.MULTILINE)
    if not start:
        return "wrong: no report" if dump.exists() else "no fault" if "launch: " in output else ""
    reports = json.JSONDecoder().raw_decode(output[start.start() :])[0]["reports"]
    return judge_report(truth, reports[0]) if reports else ""


def main(warpsight: str, folder: str, pattern: str = "") -> int:
    columns = [(mode, build) for mode in MODES for build in "OG" if any(Path(folder).glob(f"*_{build}.{mode}.txt"))]
    print("| case | " + " | ".join(f"{mode} {'-O3' if build == 'O' else '-G'}" for mode, build in columns) + " |")
    print("|---" * (len(columns) + 1) + "|")
    totals: dict[str, Counter[str]] = {mode: Counter() for mode, _ in columns}
    for name, place in marked_lines().items():
        if not re.search(pattern, name):
            continue
        cells = []
        for mode, build in columns:
            log = Path(folder, f"{name}_{build}.{mode}.txt")
            cells.append(judge(warpsight, log, place) if log.exists() else "")
            totals[mode].update([cells[-1].split(":")[0]] if cells[-1] else [])
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
    for mode, counts in totals.items():
        print(f"\n{mode}: " + ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return int(any(counts["wrong"] for counts in totals.values()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else __doc__)
