#!/usr/bin/env python3
"""Regenerates docs/console.svg and docs/heat-map.svg from the real console, run in tmux on real dumps.

docs/picture.py                      after ./dev build, with tmux, numpy and NVIDIA's programs in PATH
docs/picture.py --draw SCREEN SVG    draws any output of `tmux capture-pane -e -p -N`
"""

import argparse
import html
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COLUMNS, ROWS = 132, 38
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 12
BASIC = ["000000", "cd3131", "0dbc79", "e5e510", "2456a8", "bc3fbc", "11a8cd", "e5e5e5"]
# Fonts leave gaps between box-drawing characters, so they are drawn as paths.
STROKES = {
    "─": "m0 9.5h9",
    "│": "m4.5 0v19",
    "┬": "m0 9.5h9m-4.5 0v9.5",
    "╭": "m9 9.5q-4.5 0 -4.5 4.5v5",
    "╮": "m0 9.5q4.5 0 4.5 4.5v5",
    "╰": "m9 9.5q-4.5 0 -4.5 -4.5v-5",
    "╯": "m0 9.5q4.5 0 4.5 -4.5v-5",
}
# And so are the heat map's shades, as rectangles of this opacity.
SHADES = {"░": 0.25, "▒": 0.5, "▓": 0.75, "█": 1.0}


@dataclass(frozen=True)
class Look:
    ink: str | None = None
    paper: str | None = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False


def colour(number: int) -> str:
    if number < 16:
        return BASIC[number % 8]
    if number >= 232:
        return f"{8 + 10 * (number - 232):02x}" * 3
    levels = ((number - 16) // 6**power % 6 for power in (2, 1, 0))
    return "".join(f"{55 + 40 * level if level else 0:02x}" for level in levels)


def restyled(look: Look, parameters: str) -> Look:
    codes = (int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            look = Look()
        elif code in (1, 2, 22):
            look = replace(look, bold=code == 1, dim=code == 2)
        elif code in (7, 27):
            look = replace(look, reverse=code == 7)
        elif 30 <= code <= 49:
            chosen = None if code % 10 == 9 else colour([next(codes), next(codes)][1] if code % 10 == 8 else code % 10)
            look = replace(look, ink=chosen) if code < 40 else replace(look, paper=chosen)
    return look


def cells_of(screen: str) -> list[list[tuple[int, str, Look]]]:
    rows = []
    look = Look()
    for line in screen.splitlines():
        row = []
        column = 0
        for parameters, glyph in re.findall(r"\x1b\[([0-9;]*)m|([^\x0e\x0f])", line):
            if glyph:
                row.append((column, glyph, look))
                column += 2 if unicodedata.east_asian_width(glyph) == "W" else 1
            else:
                look = restyled(look, parameters)
        rows.append(row)
    return rows


def draw(screen: str, light: bool = False) -> str:
    foreground, background = ("1f2328", "ffffff") if light else ("d4d7dc", "14161b")
    rows = cells_of(screen)
    papers, words = [], []
    strokes: dict[str, str] = {}
    for number, row in enumerate(rows):
        y = MARGIN + number * CELL_HEIGHT
        for look, group in itertools.groupby(row, lambda cell: cell[2]):
            cells = [(MARGIN + column * CELL_WIDTH, glyph) for column, glyph, _ in group]
            ink, paper = look.ink or ("808080" if look.dim else foreground), look.paper or background
            if look.reverse:
                ink, paper = paper, ink
            if paper != background:
                width = cells[-1][0] - cells[0][0] + CELL_WIDTH
                papers.append(f'<rect x="{cells[0][0]}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="#{paper}"/>')
            spans = ""
            for x, glyph in cells:
                if glyph in STROKES:
                    strokes[ink] = strokes.get(ink, "") + f"M{x} {y}{STROKES[glyph]}"
            for shade, run in itertools.groupby(cells, lambda cell: cell[1]):
                places = [x for x, _ in run]
                if shade in SHADES:
                    area = f'x="{places[0]}" y="{y}" width="{len(places) * CELL_WIDTH}" height="{CELL_HEIGHT}"'
                    papers.append(f'<rect {area} fill="#{ink}" opacity="{SHADES[shade]}"/>')
            # Each word is placed by itself, so that no font's width can push the columns out of line.
            for word in re.finditer(r"[!-~]+|[^ ]", "".join(glyph for _, glyph in cells)):
                if word[0] not in STROKES and word[0] not in SHADES:
                    spans += f'<tspan x="{cells[word.start()][0]}">{html.escape(word[0])}</tspan>'
            if spans:
                weight = ' font-weight="bold"' if look.bold else ""
                words.append(f'<text y="{y + 14}" fill="#{ink}"{weight}>{spans}</text>')
    width = 2 * MARGIN + CELL_WIDTH * max(row[-1][0] + 1 for row in rows if row)
    height = 2 * MARGIN + CELL_HEIGHT * len(rows)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}"',
            ' font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15">',
            f'<rect width="{width}" height="{height}" rx="8" fill="#{background}"/>',
            *papers,
            *(f'<path d="{path}" stroke="#{ink}" fill="none"/>' for ink, path in strokes.items()),
            *words,
            "</svg>\n",
        ]
    )


def capture(program: Path, dump: str, steps: list[tuple[str, list[str]]], rows: int = ROWS) -> str:
    """Each step is keys to type, and the texts to wait for after them."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "XDG_STATE_HOME": folder, "LC_ALL": "C.UTF-8"}
        environment.pop("NO_COLOR", None)
        for name in (dump, "faults.cu", "waves.cu"):
            Path(folder, name).symlink_to(ROOT / "examples" / name)
        subprocess.run([sys.executable, ROOT / "examples/waves.py"], cwd=folder, check=True)

        def tmux(*arguments: str) -> str:
            command = ["tmux", "-S", f"{folder}/socket", "-f", os.devnull, *arguments]
            return subprocess.check_output(command, text=True, env=environment, cwd=folder)

        def wait_for(*texts: str) -> None:
            deadline = time.monotonic() + 60
            while not all(text in tmux("capture-pane", "-p") for text in texts):
                if time.monotonic() > deadline:
                    raise SystemExit(f"The console never showed {texts}:\n" + tmux("capture-pane", "-p"))
                time.sleep(0.2)

        size = ["-x", str(COLUMNS), "-y", str(rows)]
        tmux("new-session", "-d", *size, "env", "TERM=tmux-256color", str(program), dump)
        try:
            for keys, texts in steps:
                tmux("send-keys", "-l", keys)
                wait_for(*texts)
            time.sleep(1)
            return tmux("capture-pane", "-e", "-p", "-N")
        finally:
            tmux("kill-server")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--draw", nargs=2, type=Path, metavar=("SCREEN", "SVG"))
    parser.add_argument("--light", action="store_true", help="as a terminal with a white background shows it")
    parser.add_argument("--program", type=Path, default=ROOT / "build/warpsight")
    options = parser.parse_args()
    if options.draw:
        options.draw[1].write_text(draw(options.draw[0].read_text("utf-8"), options.light), "utf-8")
        return
    program = options.program.resolve()
    fault = [("", ["Illegal address", "(inlined)", "R15", "00000000", "faulted"])]
    heat_map = [("", ["printf"]), ("mfloat[96][200] out\rzCexpected.npy within 1e-4\r", ["matches"])]
    screens = {
        "console": capture(program, "wild_read.core.xz", fault),
        "heat-map": capture(program, "waves.core.xz", heat_map, rows=32),
    }
    for name, screen in screens.items():
        (ROOT / f"docs/{name}.svg").write_text(draw(screen, options.light), "utf-8")


if __name__ == "__main__":
    main()
