#!/usr/bin/env python3
"""Records what each instruction of a kernel does on this GPU: record.py PROGRAM KERNEL SEED >> instructions.txt.

PROGRAM is operations.cu, built with -maxrregcount=32. cuda-gdb steps through the kernel, and prints the registers of some
lanes between steps. Each line of the result is "INSTRUCTION | registers before | registers that changed".
"""

import re
import subprocess
import sys
import tempfile
from itertools import pairwise

LANES = 12
State = dict[str, str]


def register_names(program: str, kernel: str) -> list[str]:
    usage = subprocess.run(["cuobjdump", "-res-usage", program], capture_output=True, text=True, check=True).stdout
    count = int(re.findall(kernel + r"\w*:\s+REG:(\d+)", usage)[0]) - 2  # The last two are the hardware's.
    files = {"R": count, "P": 7, "UR": 32, "UP": 7}
    return [f"{prefix}{index}" for prefix, size in files.items() for index in range(size)]


def step_through(program: str, kernel: str, seed: str, names: list[str]) -> str:
    show = f'printf "lane {" ".join(["%x"] * len(names))}\\n", {", ".join(f"(unsigned)${name}" for name in names)}'
    lanes = [line for lane in range(1 if "uniform" in kernel else LANES) for line in (f"cuda lane {lane}", show)]
    with tempfile.NamedTemporaryFile("w") as script:
        print(f"break {kernel}", "run", "while 1", 'echo step\\n', "x/i $pc", *lanes, "stepi", "end", sep="\n", file=script, flush=True)
        command = ["timeout", "-k", "2", "80", "cuda-gdb", "-nx", "-batch", "-x", script.name, "--args", program, seed]
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return result.stdout


def vector(instruction: str, before: State, after: State) -> str:
    named = set()
    for prefix, index in re.findall(r"\b(U?[RP])(\d+)", instruction):
        named |= {prefix + index, f"{prefix}{int(index) + ('R' in prefix)}"}
    inputs = [name for name in before if name in named or ("PR" in instruction.split(None, 1)[-1] and "P" in name)]
    changed = [name for name in before if before[name] != after[name]]
    return " | ".join([instruction, *(" ".join(f"{name}={state[name]}" for name in names) for state, names in ((before, inputs), (after, changed)))])


def main(program: str, kernel: str, seed: str) -> None:
    names = register_names(program, kernel)
    output = step_through(program, kernel, seed, names)
    print(output[:3000], output[-1500:], file=sys.stderr)
    steps = []
    for text in output.split("step\n")[1:]:
        if found := re.search(r"=> 0x(\w+) <.*>:\s+(.*?)\s*$", text, re.MULTILINE):
            lanes = [dict(zip(names, row.split(), strict=True)) for row in re.findall(r"^lane (.*)", text, re.MULTILINE)]
            steps.append((int(found[1], 16), found[2], lanes))
    for (pc, instruction, before), (next_pc, _, after) in pairwise(steps):
        if next_pc == pc + 16 and "[" not in instruction:
            print(*sorted({vector(instruction, *states) for states in zip(before, after, strict=False)}), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
