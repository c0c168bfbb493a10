#!/usr/bin/env python3
"""Rates `warpsight run --nan` on the jobs in jobs/, whose comments hold the right answers.

    STORE [block B [thread T]]   the store of the first NaN
    ORIGIN TEXT                  the line that makes it, with TEXT in its operation
    INFINITY                     the line that makes an infinity among its operands, or launches the kernel that does
    LAUNCH                       the launch. A library's kernel has no lines, so ORIGIN may stand here too
    HOST                         the NaN, or on an INFINITY line the infinity, came from the host
    SILENT                       there is nothing to report

A fact is right, unknown or wrong. The exit code is 1 if any is wrong, or with --all-right if any is not right.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

JOBS = Path(__file__).parent / "jobs"
FAILED = "warpsight wrote no report"
Facts = dict[str, bool | None]


def marks_of(source: Path) -> dict[str, tuple[int, str]]:
    marks = {}
    for number, line in enumerate(source.read_text().splitlines(), 1):
        for word, rest in re.findall(r"\b(STORE|ORIGIN|INFINITY|LAUNCH|HOST|SILENT)\b([^,]*)", re.split("//|#", line + "#")[1]):
            marks[word] = (number, rest.strip())
    return marks


def is_at(frames: list[Any], source: Path, line: int) -> bool | None:
    lines = [frame["line"] for frame in frames if Path(frame["file"] or "").name == source.name]
    return lines[0] == line if lines else None


def host_frames(site: Any) -> list[Any]:
    return list(site["python_frames"] + site["host_frames"]) if site else []


def rate(source: Path, report: Any, is_live: bool) -> Facts:
    marks = marks_of(source)
    if report is FAILED:
        return {"ran": False}
    if "SILENT" in marks or report is None:
        return {"silent": report is None} if "SILENT" in marks else {"found": None}
    facts: Facts = {"found": report["kind"] == "nan"}
    origin = report["origin"]
    if "STORE" in marks:
        line, place = marks["STORE"]
        facts["store"] = is_at(report["frames"], source, line)
        facts["thread"] = all(report["culprit"][key][0] == int(x) for key, x in re.findall(r"(\w+) (\d+)", place))
    if "LAUNCH" in marks and is_live:
        stack = host_frames(report["launch_site"])
        # torch.compile has a frame of its own in the compiled function, so the marked line may be its caller.
        facts["launch"] = any(is_at([frame], source, marks["LAUNCH"][0]) for frame in stack) if stack else None
    if "ORIGIN" in marks:
        line, text = marks["ORIGIN"]
        has_line = line != marks.get("LAUNCH", (0, ""))[0]
        facts["origin"] = origin and text in origin["operation"] and (not has_line or is_at(origin["frames"], source, line))
    if "INFINITY" in marks:
        places = [each["frames"] + host_frames(each["launch_site"]) for each in origin["operands"]] if origin else []
        known = [found for frames in places if (found := is_at(frames, source, marks["INFINITY"][0])) is not None]
        facts["infinity"] = any(known) if known else None
    if "HOST" in marks:
        of_infinity = origin and any(each["from_host"] for each in origin["operands"])
        facts["host"] = of_infinity or any(cause["id"] == "nan_from_host" for cause in report["causes"]) or None
    return facts


def command_for(name: str, folder: Path) -> list[str]:
    """A name that ends in -G is built with that flag."""
    source = source_of(name)
    if source.suffix == ".py":
        return [sys.executable, str(source)]
    flags = ["-G"] if name.endswith("-G") else ["-O3", "-lineinfo"]
    subprocess.run(["nvcc", "-g", "-arch=native", *flags, source, "-o", folder / name], check=True)
    return [str(folder / name)]


def source_of(name: str) -> Path:
    return next(path for path in JOBS.iterdir() if path.stem == name.removesuffix("-G"))


def run_job(warpsight: str, name: str, command: list[str], folder: Path) -> Any:
    report = folder / f"{name}.json"
    with (folder / f"{name}.txt").open("w") as log:
        flags = ["--nan", "--report", str(report), "--dump", str(folder / f"{name}.nan")]
        subprocess.run(["timeout", "45", warpsight, "run", *flags, "--", *command], stdout=log, stderr=log, check=False)
    return next(iter(json.loads(report.read_text())["reports"]), None) if report.exists() else FAILED


def explain(warpsight: str, evidence: Path) -> Any:
    document = json.loads(subprocess.run([warpsight, "explain", "--json", evidence], stdout=subprocess.PIPE, check=False).stdout)
    for error in document["errors"]:
        if "None of the stores" not in error["message"]:
            sys.exit(error["message"])
    return next(iter(document["reports"]), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("warpsight")
    parser.add_argument("names", nargs="*", help="the jobs to run; by default all")
    parser.add_argument("--keep", type=Path, help="a folder for the reports and the evidence")
    parser.add_argument("--evidence", type=Path, help="explain the evidence in this folder, with no GPU")
    parser.add_argument("--at-once", type=int, default=4, help="how many jobs share the GPU")
    parser.add_argument("--all-right", action="store_true")
    options = parser.parse_intermixed_args()
    everything = options.evidence.glob("*.nan") if options.evidence else (path for path in JOBS.iterdir() if path.suffix in (".cu", ".py"))
    names = options.names or sorted(path.stem for path in everything)
    failed = not names
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as builds, ThreadPoolExecutor(options.at_once) as runs:
        if options.evidence:
            reports = runs.map(lambda name: explain(options.warpsight, options.evidence / f"{name}.nan"), names)
        else:
            commands = {name: builds.submit(command_for, name, Path(scratch)) for name in names}
            folder = options.keep or Path(scratch)
            reports = runs.map(lambda name: run_job(options.warpsight, name, commands[name].result(), folder), names)
        for name, report in zip(names, reports, strict=True):
            facts = rate(source_of(name), report, not options.evidence)
            words = {True: "right", False: "WRONG", None: "UNKNOWN"}
            print(f"{name:24}", ", ".join(f"{fact} {words[outcome]}" for fact, outcome in facts.items()), flush=True)
            failed |= False in facts.values() or (options.all_right and None in facts.values())
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
