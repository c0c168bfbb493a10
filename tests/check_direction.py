#!/usr/bin/env python3
"""Checks the layers of a configured build: check_direction.py BUILD_FOLDER

No folder may be able to include the headers of one that follows it in the top CMakeLists.txt, and few may speak MI.
The first is asked of the compiler, with each folder's own flags.
"""

import json
import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_FOLDERS_WITH_MI = 2


def product_folders() -> list[str]:
    """The folders with headers, from the bottom up."""
    named = re.findall(r"^add_subdirectory\((.+)\)$", (ROOT / "CMakeLists.txt").read_text(), re.MULTILINE)
    return [folder for folder in named if "add_folder(" in (ROOT / folder / "CMakeLists.txt").read_text()]


def preprocessor_for(folder: str, commands: list[dict[str, str]]) -> list[str]:
    """The folder's compiler and include paths, set to read standard input."""
    objects = f"/{folder.replace('/', '_')}.dir/"
    words = shlex.split(next(entry["command"] for entry in commands if objects in entry["command"]))
    paths = [word for before, word in pairwise(words) if word.startswith("-I") or "-isystem" in (before, word)]
    return [words[0], *paths, "-std=c++20", "-x", "c++", "-E", "-P", "-"]


def reachable(preprocessor: list[str], headers: list[str], build: Path) -> list[str]:
    probe = "".join(f'#if __has_include("{header}")\n"{header}"\n#endif\n' for header in headers)
    # Quoted includes are also looked for in the working folder, so that must not be the project's.
    result = subprocess.run(preprocessor, input=probe, cwd=build / "include", capture_output=True, text=True, check=True)
    return shlex.split(result.stdout)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    commands = json.loads((build / "compile_commands.json").read_text())
    folders = product_folders()
    headers = [[str(path.relative_to(ROOT)) for path in sorted((ROOT / folder).glob("*.hpp"))] for folder in folders]
    problems = []
    speak_mi = []
    for position, folder in enumerate(folders):
        later = [header for group in headers[position + 1 :] for header in group]
        found = reachable(preprocessor_for(folder, commands), headers[position] + later, build)
        if not set(headers[position]) <= set(found):
            problems.append(f"{folder} does not find its own headers, so this check is broken.")
        problems += [f"{folder} can include {header}, which stands above it." for header in found if header in later]
        sources = {path: path.read_text() for path in sorted((ROOT / folder).glob("*.[ch]pp"))}
        problems += [f"{path} includes by a relative path." for path, text in sources.items() if '#include "..' in text]
        if folder != "mi_client" and any(re.search(r"\bmi::", text) for text in sources.values()):
            speak_mi.append(folder)
    if len(speak_mi) > MOST_FOLDERS_WITH_MI:
        problems.append(f"mi:: is used in more than {MOST_FOLDERS_WITH_MI} folders: {', '.join(speak_mi)}.")
    print("\n".join(problems) or f"{len(folders)} folders include in one direction. MI is in {', '.join(speak_mi)}.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
