"""Generates a CUDA kernel from a seed, with inputs that make exactly one thread access a bad address.

Each expression and statement is built twice: as CUDA text, and as a Python function that simulates it. The simulation
runs the threads in lockstep, which is exact because the kernels have no races. It tells which thread uses which offset,
so the right answer owes nothing to warpsight.
"""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

WORD = 0xFFFFFFFF
PAGE = 2 << 20
GIB = 1 << 30
FAR_PAGE = 60 * GIB  # A second page is mapped here, so that `data` can pass for a huge array.
SLOTS = 4  # Of `words` and `offsets`, for each thread.
MOST_THREADS = 128
ELEMENTS = 256  # Of `data` and of the shared array, which valid indexes stay within.
WILD = 1 << 38

PREAMBLE = """\
__device__ __noinline__ unsigned mix(unsigned a, unsigned b) { return a * 2654435761u + (b >> 3); }
__device__ __forceinline__ void wait_for_gate() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
extern "C" __global__ void gate(unsigned long long* deadline) {
  asm volatile("griddepcontrol.launch_dependents;");
  unsigned long long now;
  do {
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
    atomicCAS(deadline, 0, now + 40000000);
  } while (now < *(volatile unsigned long long*)deadline);
}
"""

# Where an offset came from: a position in `offsets`, a thread and iteration, or the program's own wild constant.
Origin = int | tuple[int, int] | str | None


@dataclass
class Thread:
    number: int
    values: dict[str, int]
    origin: Origin = None
    local: list[int] = field(default_factory=lambda: list(range(8)))
    exited: bool = False


@dataclass
class Simulation:
    words: list[int]
    offsets: list[Origin]
    # The thread and the valid part of the index, for each use of an offset.
    uses: dict[Origin, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))


@dataclass
class Expression:
    text: str
    value: Callable[[Thread], int]


@dataclass
class Statement:
    text: str
    run: Callable[[Simulation, list[Thread]], None]


@dataclass
class Kernel:
    name: str
    source: str
    block: tuple[int, int]
    words: list[int]
    offsets: list[int]
    scalars: tuple[int, int, int, int]  # n, bad_thread, bad_iteration, bad_offset
    guilty_thread: int
    # In bytes from `data`. Empty for shared memory, whose addresses only the compiler knows.
    bad_offsets: list[int]


def signed(word: int) -> int:
    return word - (word >> 31 << 32)


OPERATIONS: list[tuple[str, Callable[[int, int], int]]] = [
    ("({} + {})", lambda a, b: a + b),
    ("({} - {})", lambda a, b: a - b),
    ("({} * {})", lambda a, b: a * b),
    ("({} ^ {})", lambda a, b: a ^ b),
    ("({} | {})", lambda a, b: a | b),
    ("({} >> ({} & 7))", lambda a, b: a >> (b & 7)),
    ("({} << ({} & 7))", lambda a, b: a << (b & 7)),
    ("({} / ({} % 13 + 1))", lambda a, b: a // (b % 13 + 1)),
    ("({} % ({} % 97 + 1))", lambda a, b: a % (b % 97 + 1)),
    ("min({}, {})", min),
    ("unsigned(max(int({}), int({})))", lambda a, b: max(signed(a), signed(b))),
    ("(__popc({}) + {})", lambda a, b: a.bit_count() + b),
    ("(__clz({}) ^ {})", lambda a, b: (32 - a.bit_length()) ^ b),
    ("__umulhi({}, {})", lambda a, b: a * b >> 32),
    ("(unsigned(float({} & 1023) * 0.75f) + {})", lambda a, b: (a & 1023) * 3 // 4 + b),
    ("mix({}, {})", lambda a, b: a * 2654435761 + (b >> 3)),
]


def sequence(statements: list[Statement]) -> Statement:
    def run(simulation: Simulation, threads: list[Thread]) -> None:
        for statement in statements:
            statement.run(simulation, [thread for thread in threads if not thread.exited])

    return Statement("\n".join(statement.text for statement in statements), run)


def for_each(text: str, action: Callable[[Simulation, Thread], None]) -> Statement:
    def run(simulation: Simulation, threads: list[Thread]) -> None:
        for thread in threads:
            action(simulation, thread)

    return Statement(text, run)


@dataclass(frozen=True)
class Scope:
    depth: int = 0
    counters: tuple[str, ...] = ()
    converged: bool = True  # Every thread of the block gets here, so barriers and shuffles are allowed.


class Builder:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.block = rng.choice([(32, 1), (32, 1), (64, 1), (128, 1), (16, 4), (8, 12), (50, 1), (24, 1)])
        self.count = self.block[0] * self.block[1]
        self.space = rng.choice(["global"] * 6 + ["shared"])
        self.operation = rng.choice(["load", "load", "store", "store", "atomic"])
        self.element, self.size = rng.choice([("float", 4), ("unsigned", 4), ("double", 8), ("unsigned char", 1)])
        if self.operation == "atomic":
            self.element, self.size = "unsigned", 4
        self.misaligns = self.space == "global" and self.size > 1 and rng.random() < 0.12
        self.is_computed = rng.random() < 0.3
        self.is_narrow = rng.random() < 0.3  # The offsets are ints.
        self.may_exit = rng.random() < 0.15  # Then there are no barriers.

    def leaf(self, scope: Scope) -> Expression:
        if self.rng.random() < 0.2:
            number = self.rng.choice([1, 3, 7, 12, 255, 1000, 40503, 0x9E3779B9])
            return Expression(f"{number}u", lambda _: number)
        name = self.rng.choice(["i", "i", "n", "v0", "v1", "v2", *scope.counters])
        return Expression(name, lambda thread: thread.values[name])

    def expression(self, scope: Scope, depth: int = 2) -> Expression:
        if depth == 0 or self.rng.random() < 0.3:
            return self.leaf(scope)
        text, function = self.rng.choice(OPERATIONS)
        a, b = self.expression(scope, depth - 1), self.expression(scope, depth - 1)
        return Expression(text.format(a.text, b.text), lambda thread: function(a.value(thread), b.value(thread)) & WORD)

    def modulo(self, scope: Scope, limit: int) -> Expression:
        inner = self.expression(scope, 1)
        return Expression(f"({inner.text} + i) % {limit}", lambda t: (inner.value(t) + t.number & WORD) % limit)

    def own_slot(self, scope: Scope) -> Expression:
        first, counter, count = self.rng.randrange(SLOTS), (scope.counters or ("0",))[-1], self.count
        return Expression(
            f"({counter} + {first}) % {SLOTS} * {count} + i",
            lambda thread: (thread.values.get(counter, 0) + first) % SLOTS * count + thread.number,
        )

    def condition(self, scope: Scope) -> Expression:
        left, limit = self.modulo(scope, self.rng.choice([3, 4, 7])), self.rng.randint(1, 2)
        return Expression(f"{left.text} >= {limit}", lambda thread: left.value(thread) >= limit)

    def exchange(self, name: str) -> Statement:
        """Hands a variable to another thread, by a shuffle or through shared memory."""
        step, count = self.rng.randint(1, 31), self.count
        shuffles = count % 32 == 0 and self.rng.random() < 0.5

        def run(_: Simulation, threads: list[Thread]) -> None:
            given = [(thread.values.get(name, 0), thread.origin) for thread in threads]
            for thread in threads:
                value, origin = given[thread.number ^ step if shuffles else (thread.number + step) % count]
                thread.values[name] = value
                thread.origin = origin if name == "offset" else thread.origin

        if shuffles:
            return Statement(f"{name} = __shfl_xor_sync(~0u, {name}, {step});", run)
        return Statement(
            f"__syncthreads(); relay[i] = {name}; __syncthreads(); {name} = relay[(i + {step}) % {count}];", run
        )

    def overwrite_offset(self, slot: Expression) -> Statement:
        origin = self.rng.choice([None, "wild", "wild"])
        value = 0 if origin is None else 0x7FFFFFF1 if self.is_narrow else WILD + 1

        def run(simulation: Simulation, thread: Thread) -> None:
            simulation.offsets[slot.value(thread)] = origin

        return for_each(f"offsets[{slot.text}] = {value};", run)

    def overwrite_for_neighbour(self) -> Statement:
        first, step, count = self.rng.randrange(SLOTS), self.rng.choice([1, 32, 33]), self.count
        slot = Expression(f"{first * count} + (i + {step}) % {count}", lambda t: first * count + (t.number + step) % count)
        store = self.overwrite_offset(slot)
        return Statement(f"__syncthreads(); {store.text} __syncthreads();", store.run)

    def filler(self, scope: Scope) -> Statement:
        name, value, slot = self.rng.choice(["v0", "v1", "v2"]), self.expression(scope), self.own_slot(scope)
        index = self.modulo(scope, 8)

        def assign(_: Simulation, thread: Thread) -> None:
            thread.values[name] = value.value(thread)

        def load(simulation: Simulation, thread: Thread) -> None:
            thread.values[name] = simulation.words[slot.value(thread)]

        def store(simulation: Simulation, thread: Thread) -> None:
            simulation.words[slot.value(thread)] = value.value(thread)

        def load_and_change(simulation: Simulation, thread: Thread) -> None:
            load(simulation, thread)
            simulation.words[slot.value(thread)] = thread.values[name] + 1 & WORD

        def use_local(_: Simulation, thread: Thread) -> None:
            thread.local[index.value(thread)] = value.value(thread)
            thread.values[name] = thread.local[thread.number % 8]

        def leave(_: Simulation, thread: Thread) -> None:
            thread.exited = index.value(thread) == 0

        choices = [
            for_each(f"{name} = {value.text};", assign),
            for_each(f"{name} = {value.text};", assign),
            for_each(f"{name} = words[{slot.text}];", load),
            for_each(f"{name} = words[{slot.text}]++;", load_and_change),
            for_each(f"words[{slot.text}] = {value.text};", store),
            for_each(f"local[{index.text}] = {value.text}; {name} = local[i % 8];", use_local),
        ]
        if self.may_exit:
            choices.append(for_each(f"if ({index.text} == 0) return;", leave))
        elif scope.converged:
            choices.append(self.exchange(name))
        if scope.depth < 2 and self.rng.random() < 0.15:
            return self.nest(scope, self.filler)
        return self.rng.choice(choices)

    def fillers(self, scope: Scope) -> list[Statement]:
        return [self.filler(scope) for _ in range(self.rng.choice([0, 0, 1, 1, 2]))]

    def nest(self, scope: Scope, inside: Callable[[Scope], Statement]) -> Statement:
        if self.rng.random() < 0.5:
            inner = Scope(scope.depth + 1, scope.counters, False)
            test, body, other = self.condition(scope), inside(inner), sequence(self.fillers(inner))

            def branch(simulation: Simulation, threads: list[Thread]) -> None:
                taken = [test.value(thread) for thread in threads]
                body.run(simulation, [thread for thread, yes in zip(threads, taken, strict=True) if yes])
                other.run(simulation, [thread for thread, yes in zip(threads, taken, strict=True) if not yes])

            return Statement(f"if ({test.text}) {{\n{body.text}\n}} else {{\n{other.text}\n}}", branch)

        counter, is_uniform = f"k{scope.depth}", self.rng.random() < 0.6
        bound = Expression("n", lambda thread: thread.values["n"]) if is_uniform else self.modulo(scope, SLOTS + 1)
        body = inside(Scope(scope.depth + 1, (*scope.counters, counter), scope.converged and is_uniform))

        def loop(simulation: Simulation, threads: list[Thread]) -> None:
            ends = {thread.number: bound.value(thread) for thread in threads}
            for iteration in range(max(ends.values(), default=0)):
                running = [thread for thread in threads if iteration < ends[thread.number] and not thread.exited]
                for thread in running:
                    thread.values[counter] = iteration
                body.run(simulation, running)

        pragma = self.rng.choice(["#pragma unroll 1\n", "#pragma unroll 1\n", ""])
        head = f"for (unsigned {counter} = 0, end = {bound.text}; {counter} < end; ++{counter})"
        return Statement(f"{pragma}{head} {{\n{body.text}\n}}", loop)

    def access(self, scope: Scope) -> Statement:
        index = self.modulo(scope, ELEMENTS)
        array = "tile" if self.space == "shared" else "data"
        place = f"{array}[{index.text} + offset]"
        if self.misaligns:
            place = f"*({self.element}*)((char*)(data + {index.text}) + offset)"
        # Nothing is stored where a kernel loads, so a load gives 0, as one that faults does.
        text = {
            "load": f"{self.rng.choice(['v0', 'sum'])} += {place};",
            "store": f"{place} = v1;",
            "atomic": f"{self.rng.choice(['', 'sum += '])}atomicAdd(&{place}, 1u);",
        }[self.operation]
        return for_each(
            text + "  // fault",
            lambda simulation, thread: simulation.uses[thread.origin].append((thread.number, index.value(thread))),
        )

    def around(self, scope: Scope, inside: Callable[[Scope], Statement]) -> Statement:
        nests = scope.depth < 3 and self.rng.random() < 0.5
        core = self.nest(scope, lambda inner: self.around(inner, inside)) if nests else inside(scope)
        return sequence([*self.fillers(scope), core, *self.fillers(scope)])

    def offset_and_access(self, scope: Scope) -> Statement:
        slot, counter = self.own_slot(scope), (scope.counters or ("0",))[-1]

        def fetch(simulation: Simulation, thread: Thread) -> None:
            computed = (thread.number, thread.values.get(counter, 0))
            thread.origin = computed if self.is_computed else simulation.offsets[slot.value(thread)]

        source = f"i == bad_thread && {counter} == bad_iteration ? bad_offset : 0"
        parts = [for_each(f"offset = {source if self.is_computed else f'offsets[{slot.text}]'};", fetch)]
        can_synchronise = scope.converged and not self.may_exit
        if can_synchronise and self.rng.random() < 0.25:
            parts.append(self.exchange("offset"))
        parts.append(self.around(scope, self.access))
        if self.rng.random() < 0.35:
            parts.insert(self.rng.randint(1, len(parts)), self.overwrite_offset(slot))
        if can_synchronise and self.rng.random() < 0.2:
            parts.insert(self.rng.randint(1, len(parts)), self.overwrite_for_neighbour())
        return sequence(parts)

    def bad_offset(self, place_in_page: int, index: int, has_far_lane: bool) -> int:
        """In elements, or in bytes for a misaligned access."""
        if self.misaligns:
            return self.rng.randrange(1, self.size)
        if self.space == "shared":
            return self.rng.choice([1 << 18, 1 << 20, -(1 << 18)]) + self.rng.randrange(100)
        position = place_in_page + index * self.size
        distances = [-position - self.rng.randint(1, 64) * self.size, -self.rng.randint(1, 100) * GIB, WILD * 4, -WILD * 4]
        if not has_far_lane:
            distances += [PAGE - position, self.rng.randint(3, 900) << 20, self.rng.randint(1, 50) * GIB, 100 * GIB]
        limit = 1 << (31 if self.is_narrow else 62)
        return self.rng.choice([bytes_ // self.size for bytes_ in distances if abs(bytes_ // self.size) < limit])

    def source(self, name: str, body: Statement) -> str:
        restrict = self.rng.choice(["", "", " __restrict__"])
        offset_type = "int" if self.is_narrow else "long"
        linkage = self.rng.choice(["", "", 'extern "C" '])
        clear = f"for (unsigned k = i; k < {ELEMENTS}; k += {self.count}) tile[k] = 0;\n__syncthreads();\n"
        keep = "sum += tile[i];\n" if self.space == "shared" else ""
        return f"""\
{linkage}__global__ void {name}({self.element}*{restrict} data, unsigned*{restrict} words, {offset_type}* offsets,
    unsigned* sums, unsigned n, unsigned bad_thread, unsigned bad_iteration, long bad_offset) {{
__shared__ long relay[{self.count}];
__shared__ {self.element} tile[{ELEMENTS}];
wait_for_gate();
const unsigned i = threadIdx.y * blockDim.x + threadIdx.x;
unsigned v0 = i, v1 = n, v2 = 5, sum = 0, local[8] = {{0, 1, 2, 3, 4, 5, 6, 7}};
long offset = 0;
{clear if self.space == "shared" else ""}{body.text}
{keep}sums[i] = sum + v0 + v1 + v2;
#pragma unroll 1
for (int k = 0; k < 40; ++k) __nanosleep(100000);
}}
"""

    def build(self, name: str, place_in_page: int, has_far_page: bool) -> Kernel | None:
        rng = self.rng
        body = self.around(Scope(), self.offset_and_access)
        words = [rng.randrange(50) for _ in range(SLOTS * self.count)]
        n = rng.randint(1, SLOTS)
        simulation = Simulation(list(words), list(range(len(words))))
        body.run(simulation, [Thread(i, {"i": i, "n": n, "v0": i, "v1": n, "v2": 5}) for i in range(self.count)])
        uses = simulation.uses
        choices = [origin for origin, used in uses.items() if origin is not None and len({t for t, _ in used}) == 1]
        if "wild" in uses or not choices:
            return None
        planted = rng.choice(choices)
        thread, index = uses[planted][0]
        can_be_far = self.space == "global" and not (self.misaligns or self.is_narrow or self.is_computed)
        has_far_lane = can_be_far and rng.random() < 0.15 and has_far_page
        bad = self.bad_offset(place_in_page, index, has_far_lane)

        # Offsets that reach no access are decoys: they are as bad as the planted one.
        decoy = rng.choice([0, bad])
        offsets = [0 if slot in uses else decoy for slot in range(len(words))]
        if has_far_lane:
            for origin in choices:
                if isinstance(origin, int) and rng.random() < 0.05:
                    offsets[origin] = FAR_PAGE // self.size
        scalars = (n, 0, 0, 0)
        if isinstance(planted, tuple):
            scalars = (n, *planted, bad)
        elif isinstance(planted, int):
            offsets[planted] = bad
        if self.is_narrow:
            offsets = [low & WORD | high << 32 for low, high in zip(offsets[::2], offsets[1::2], strict=True)]
        step = 1 if self.misaligns else self.size
        addresses = sorted({used * self.size + bad * step for _, used in uses[planted]})
        source = self.source(name, body)
        return Kernel(name, source, self.block, words, offsets, scalars, thread, addresses if self.space == "global" else [])


def generate(seed: int, place_in_page: int, has_far_page: bool) -> Kernel:
    """`place_in_page` is the offset of `data` in its page, on both sides of which nothing is mapped."""
    rng = random.Random(seed)
    while True:
        if kernel := Builder(rng).build(f"k{seed}", place_in_page, has_far_page):
            return kernel
