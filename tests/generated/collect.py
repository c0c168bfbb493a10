#!/usr/bin/env python3
"""Runs generated kernels on a GPU of sm_90: collect.py FOLDER FIRST_BATCH END_BATCH.

A fault costs a process and a dump, so a batch of kernels runs at once, one to an SM, and one dump holds all their faults.
Batch N has the seeds from N * 64 on, every fourth is built with -G, and every fifth has a whole dump.
It leaves N.cu, N.core and the answers in N.txt.
"""

import ctypes
import os
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path
from threading import Semaphore

from kernels import FAR_PAGE, GIB, PAGE, PREAMBLE, Kernel, generate

BATCH = 64  # With a gate each, these are the 128 kernels that a GPU can run at once.
# Each kernel has a slice of the mapped page for its data, and one of an allocation for its words, offsets and sums.
SLICE = PAGE // 128
PARTS = (4096, 6144, 8192, 12288)
PROGRAMMATIC_STREAM_SERIALIZATION = 6
PROCESSES = 4  # On the GPU at once. The driver writes one dump at a time, so more gain nothing.
ATTEMPTS = 2
LIGHT = ",skip_global_memory,skip_constbank_memory"


class Driver:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.make("cuDevicePrimaryCtxRetain", 0))
        # Stacks are most of a light dump, and the driver enlarges them again for a kernel that needs it.
        self.call("cuCtxSetLimit", 0, c_size_t(256))

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, name)(*arguments):
            sys.exit(f"{name} failed with error {status}")

    def make(self, name: str, *arguments: object) -> c_void_p:
        result = c_void_p()
        self.call(name, byref(result), *arguments)
        return result

    def allocate_page(self) -> int:
        page = self.make("cuMemAlloc_v2", c_size_t(PAGE)).value or 0
        self.call("cuMemsetD8_v2", c_uint64(page), 0, c_size_t(PAGE))
        return page

    def allocate_lone_page(self) -> int:
        """Gives a page with a hole on either side."""
        pages = {self.allocate_page() for _ in range(12)}
        lone = max(page for page in pages if {page - PAGE, page + PAGE} <= pages)
        self.call("cuCtxSynchronize")
        for page in pages - {lone}:
            self.call("cuMemFree_v2", c_uint64(page))
        return lone

    def map_huge_array(self) -> int:
        """Maps a page and a far one, in 256 GiB of addresses where nothing else can be. No dump holds such memory."""
        start = self.make("cuMemAddressReserve", c_size_t(256 * GIB), c_size_t(0), c_uint64(0), c_uint64(0)).value or 0
        page = start + 128 * GIB
        for address in (c_uint64(page), c_uint64(page + FAR_PAGE)):
            memory = self.make("cuMemCreate", c_size_t(PAGE), struct.pack("4i16x", 1, 0, 1, 0), c_uint64(0))
            self.call("cuMemMap", address, c_size_t(PAGE), c_size_t(0), memory, c_uint64(0))
            self.call("cuMemSetAccess", address, c_size_t(PAGE), struct.pack("3i", 1, 0, 3), c_size_t(1))
            self.call("cuMemsetD8_v2", address, 0, c_size_t(PAGE))
        return page

    def launch(self, function: c_void_p, block: tuple[int, int], stream: c_void_p, *arguments: int, early: bool) -> None:
        """An early launch begins while the one before it runs, and waits for it in wait_for_gate()."""
        values = [c_uint64(argument) for argument in arguments]
        attribute = ctypes.create_string_buffer(struct.pack("i4xi60x", PROGRAMMATIC_STREAM_SERIALIZATION, early))
        config = struct.pack("7IPPI4x", 1, 1, 1, *block, 1, 0, stream.value, ctypes.addressof(attribute), 1)
        self.call("cuLaunchKernelEx", config, function, (c_void_p * len(values))(*map(ctypes.addressof, values)), None)


def answers(kernels: list[Kernel], source: str, page: int) -> str:
    """For each kernel: its name, the line, the guilty thread and its bad addresses."""
    lines = [number for number, line in enumerate(source.splitlines(), 1) if line.endswith("// fault")]
    text = ""
    for at, (kernel, line) in enumerate(zip(kernels, lines, strict=True)):
        addresses = [hex((page + at * SLICE + PARTS[0] + offset) % 2**64) for offset in kernel.bad_offsets]
        text += " ".join([kernel.name, str(line), str(kernel.guilty_thread), *addresses]) + "\n"
    return text


def is_whole(batch: int) -> bool:
    """Whether the dump has global memory, which takes several times as long."""
    return batch % 5 == 0


def kernels_of(batch: int) -> list[Kernel]:
    return [generate(batch * BATCH + at, at * SLICE + PARTS[0], not is_whole(batch)) for at in range(BATCH)]


def compile_batch(batch: int) -> None:
    Path(f"{batch}.cu").write_text(PREAMBLE + "".join(kernel.source for kernel in kernels_of(batch)))
    flags = ["-G"] if batch % 4 == 3 else ["-O3", "-lineinfo"]
    subprocess.run(["nvcc", "-w", "-cubin", "-arch=sm_90", *flags, f"{batch}.cu"], check=True)


def run_batch(batch: int) -> None:
    kernels, source, cubin = kernels_of(batch), Path(f"{batch}.cu").read_text(), Path(f"{batch}.cubin").read_bytes()
    driver = Driver()
    module = driver.make("cuModuleLoadData", cubin)
    inputs = driver.allocate_page()
    page = driver.allocate_lone_page() if is_whole(batch) else driver.map_huge_array()
    Path(f"{batch}.txt").write_text(answers(kernels, source, page))
    gate = driver.make("cuModuleGetFunction", module, b"gate")
    launches = []
    for at, kernel in enumerate(kernels):
        parts = [(page if part == PARTS[0] else inputs) + at * SLICE + part for part in PARTS]
        for address, code, values in ((parts[1], "I", kernel.words), (parts[2], "q", kernel.offsets)):
            data = struct.pack(f"{len(values)}{code}", *values)
            driver.call("cuMemcpyHtoD_v2", c_uint64(address), data, c_size_t(len(data)))
        mangled = re.search(rb"\0(_Z\d+%sP\w+)\0" % kernel.name.encode(), cubin)
        function = driver.make("cuModuleGetFunction", module, mangled[1] if mangled else kernel.name.encode())
        launches.append((function, kernel.block, driver.make("cuStreamCreate", 1), [*parts, *kernel.scalars]))
    driver.call("cuCtxSynchronize")
    for function, block, stream, arguments in launches:
        driver.launch(gate, (1, 1), stream, inputs + PAGE - 8, early=False)
        driver.launch(function, block, stream, *arguments, early=True)
    driver.call("cuCtxSynchronize")


def collect_batch(folder: Path, batch: int, gpu: Semaphore) -> None:
    settings = {
        "CUDA_ENABLE_COREDUMP_ON_EXCEPTION": "1",
        "CUDA_COREDUMP_FILE": f"{batch}.part",
        "CUDA_COREDUMP_GENERATION_FLAGS": "skip_nonrelocated_elf_images" + ("" if is_whole(batch) else LIGHT),
        "CUDA_DEVICE_MAX_CONNECTIONS": "32",
    }
    script = [sys.executable, str(Path(__file__).resolve())]
    subprocess.run([*script, "--compile", str(batch)], cwd=folder, check=True)
    # With so many faults at once, the driver sometimes reports one and writes no dump.
    for _ in range(ATTEMPTS):
        with gpu:
            result = subprocess.run(
                [*script, "--run", str(batch)], cwd=folder, env=settings | os.environ, capture_output=True, text=True, check=False
            )
        dumped = (folder / f"{batch}.part").exists()
        print(batch, "dumped" if dumped else "left no dump", '' if dumped else result.stderr.strip(), flush=True)
        if dumped:
            (folder / f"{batch}.part").rename(folder / f"{batch}.core")
            break
    (folder / f"{batch}.cubin").unlink()


def main(folder: str, first: str, end: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    gpu = Semaphore(PROCESSES)
    with ThreadPoolExecutor(3 * PROCESSES) as pool:
        list(pool.map(lambda batch: collect_batch(Path(folder), batch, gpu), range(int(first), int(end))))


if __name__ == "__main__":
    if len(sys.argv) == 3 and sys.argv[1] in ("--compile", "--run"):
        (compile_batch if sys.argv[1] == "--compile" else run_batch)(int(sys.argv[2]))
    elif len(sys.argv) == 4:
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
