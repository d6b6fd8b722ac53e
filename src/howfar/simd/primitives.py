"""The vocabulary of formulas and loops, beyond Python's own operators.

`Lanes` is several numbers that one instruction works on. Arithmetic, comparisons and `abs` apply
to each lane, integer lanes are signed, and a plain number stands for itself in every lane. So one
formula serves a single number, any processor's register, and several registers side by side.

These functions exist only in compiled code: `compiler/codegen` has their instructions.
Positions count a C-contiguous array's elements, whatever its shape, and `like` lends only its type.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

type Lanes = Any
type Array = Any
type Function = Callable[..., Any]

PRIMITIVES: set[Function] = set()


def primitive[F: Function](declaration: F) -> F:
    PRIMITIVES.add(declaration)
    return declaration


class Product(NamedTuple):
    """A multiplication left for `add` to finish in one fused instruction."""

    left: Lanes
    right: Lanes


@primitive
def zeros(dtype: Any, count: int) -> Lanes:
    """`count` lanes of zero. The count must be a constant."""


@primitive
def several(value: Lanes, count: int) -> Any:
    """The value itself for a constant count of one, and otherwise a tuple of copies."""


@primitive
def splat(number: float, like: Lanes) -> Lanes:
    """The number in every lane."""


@primitive
def on_stack(dtype: Any, count: int) -> Array:
    """A small array that lasts until the function returns. The count must be a constant."""


@primitive
def get(array: Array, at: int) -> Any:
    """One element. Unlike indexing, it spends no time on negative positions."""


@primitive
def put(array: Array, at: int, value: Any) -> None:
    """Write one element, converted to the array's type."""


@primitive
def load(array: Array, at: int, like: Lanes) -> Lanes:
    """Consecutive elements, converted to the lanes' type. A tuple's members follow each other."""


@primitive
def load_up_to(array: Array, at: int, count: int, like: Lanes) -> Lanes:
    """`load`, reading at most `count` elements. The other lanes are zero."""


@primitive
def store(array: Array, at: int, value: Lanes) -> None:
    """Write the lanes to consecutive elements, converted to the array's type. Tuples too."""


@primitive
def load_joined(array: Array, at: int, words: int) -> Lanes:
    """A constant number of 64-bit words as one lane of that many bits, the first lowest."""


@primitive
def prefetch(address: int) -> None:
    """Start bringing memory into the cache."""


@primitive
def gather(array: Array, at: int, stride: int, like: Lanes) -> Lanes:
    """Elements that are `stride` apart."""


@primitive
def transpose_square(
    source: Array, at: int, stride: int, target: Array, to: int, target_stride: int, side: int
) -> None:
    """Copy a square, swapping rows and columns. The side is a constant power of two."""


@primitive
def where(condition: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    """`yes` in the lanes where the condition holds and `no` in the others. Tuples too."""


@primitive
def lesser_size(x: Lanes, y: Lanes) -> Lanes:
    """The minimum of floats that are neither negative nor NaN."""


@primitive
def greater_size(x: Lanes, y: Lanes) -> Lanes:
    """The maximum of floats that are neither negative nor NaN."""


@primitive
def add(total: Any, term: Any) -> Any:
    """`total + term`, fused if the term is a `Product`. Tuples go member by member."""


@primitive
def half_of(value: Any, which: int) -> Any:
    """The first or the second half of the lanes, by a constant 0 or 1. Tuples too."""


@primitive
def sum_lanes(value: Any) -> Any:
    """The lanes' sum, added by halves. Tuples go member by member."""


@primitive
def max_lanes(value: Lanes) -> Any:
    """The largest of lanes that are not negative, or NaN if any is."""


@primitive
def highest_lane(value: Lanes) -> Any:
    """The largest of lanes that are not NaN."""


@primitive
def any_lane(condition: Lanes) -> Any:
    """Whether the condition holds in some lane."""


@primitive
def lane_bits(condition: Lanes) -> Any:
    """An integer whose bit n says whether the condition holds in lane n."""


@primitive
def trailing_zeros(bits: Any) -> Any:
    """The position of the lowest bit that is set."""


@primitive
def bit_length(number: int) -> Any:
    """The same as `int.bit_length`, for a number that is not negative."""


@primitive
def paired_products(x: Lanes, y: Lanes) -> Lanes:
    """In each int32 lane, the dot product of the two int16 that x and y hold there.

    They may also come as twice as many lanes of int16.
    """


@primitive
def byte_products(x: Lanes, y: Lanes) -> Lanes:
    """In each half of an int32 lane, the dot product of x's signed and y's unsigned bytes there."""


@primitive
def add_byte_dots(total: Lanes, x: Lanes, y: Lanes) -> Lanes:
    """Adds to each int32 lane the dot product of x's and y's bytes there. Needs `Cpu.byte_dot`.

    Those of x are signed. Those of y are signed on ARM and unsigned on x86.
    """


@primitive
def claim_matrices() -> None:
    """Readies eight registers of 16 × 16 int32 for this thread. Needs `cpu.has_matrices()`."""


@primitive
def clear_matrix(register: int) -> None:
    """Zeroes a register, whose number is a constant."""


@primitive
def load_matrix(register: int, array: Array, at: int, stride: int) -> None:
    """Fills a register from rows that are `stride` apart."""


@primitive
def store_matrix(register: int, array: Array, at: int, stride: int) -> None:
    """The reverse of `load_matrix`."""


@primitive
def add_matrix_product(total: int, x: int, y: int) -> None:
    """`total += x @ y` on registers, where two int32 multiply as in `add_byte_dots`."""


@primitive
def byte_distances(x: Lanes, y: Lanes) -> Lanes:
    """In each int64 lane, the sum of the absolute differences of the unsigned bytes there."""


@primitive
def add_halves(x: Lanes, y: Lanes) -> Lanes:
    """Adds the two int16 of each int32 lane on their own, and lets them wrap."""


@primitive
def fma(x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """`x * y + z`, rounded once where the processor can. Nothing else is ever fused."""


@primitive
def sqrt(x: Lanes) -> Lanes:
    """The correctly rounded square root."""


@primitive
def polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """The polynomial whose coefficients start with the constant one."""


@primitive
def by_precision(like: Lanes, single: Any, double: Any) -> Any:
    """One constant for float32 lanes and another for float64."""


@primitive
def split_exponent(x: Lanes) -> Any:
    """`(m, e)` with `x = m * 2**e` and m between √½ and √2, for a positive normal x."""


@primitive
def previous_float(x: Lanes) -> Lanes:
    """The largest number below a finite x."""


@primitive
def power_of_two(exponent: Lanes) -> Lanes:
    """`2**exponent`, for a whole exponent that gives a normal number."""


@primitive
def assume(condition: bool) -> None:
    """Tell the compiler something that is certain, so that it can simplify."""


@primitive
def convert(value: Lanes, dtype: Any) -> Lanes:
    """The same lanes in another number type."""


@primitive
def gather_listed(
    array: Array, start: int, places: Array, at: int, step: int, drift: int, like: Lanes
) -> Lanes:
    """In lane n, the element at `start + places[at + n] * step + n * drift`."""


@primitive
def gather_through(table: Array, keys: Array, at: int, stride: int, like: Lanes) -> Lanes:
    """In lane n, the table's element at `keys[at + n * stride]`."""


@primitive
def load_runs(array: Array, at: int, starts: Array, run: Lanes, like: Lanes) -> Lanes:
    """Runs of as many lanes as `run` has, side by side. The n-th is from `at + starts[n]`."""


@primitive
def rarely(condition: bool) -> Any:
    """The condition. What it guards should take no registers from the code around it."""


@primitive
def lane_count(like: Lanes) -> Any:
    """How many lanes there are."""


@primitive
def lane_numbers(like: Lanes) -> Lanes:
    """0, 1, 2 and so on."""


@primitive
def slide(value: Any, incoming: Any) -> Any:
    """Every lane moved down, to let the `incoming` lanes in at the end. Tuples too."""


@primitive
def lane_zero(value: Any) -> Any:
    """The first lane, as a single lane. Tuples too."""


@primitive
def low_lanes(value: Any, like: Lanes) -> Any:
    """As many of the first lanes as `like` has. Tuples too."""


@primitive
def first_lane(value: Lanes) -> Any:
    """Lane 0, as a plain number."""


@primitive
def popcount(bits: Lanes) -> Lanes:
    """How many bits of each lane are set."""


@primitive
def top_bit(bits: Lanes) -> Lanes:
    """Each lane's highest bit, as 0 or 1."""


@primitive
def low_bits(count: Lanes) -> Lanes:
    """That many of each lane's lowest bits set: none if it is negative, all if it is too large."""
