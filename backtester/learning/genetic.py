"""The genetic algorithm of Talattinis et al.: it breeds expressions for any fitness."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

from backtester.learning.arrays import Floats
from backtester.learning.expressions import (
    BINARY,
    MAX_DEPTH,
    MAX_NESTING,
    OPERATORS,
    UNARY,
    Expression,
    depth,
    join,
    nesting,
)
from backtester.learning.limits import check_between

Individual: TypeAlias = tuple[Expression, ...]
# Scores many individuals at once: higher is better, and NaN ranks last. An individual's score
# must not depend on the others, because it is remembered.
Fitness: TypeAlias = Callable[[Sequence[Individual]], Floats]
Memory: TypeAlias = dict[Individual, float]

_LIMITS = {
    "population": (2, 100_000),
    "generations": (1, 100_000),
    "expressions": (1, 50),
    "crossover": (0, 1),
    "mutation": (0, 1),
}
# Of a score. Formulas that mean the same then tie on every processor, and the first met wins.
_DECIMALS = 8
_WORST_SHARE = 0.01  # of the range of fitness: what the worst individual keeps of the wheel


@dataclass(frozen=True)
class Evolution:
    """How to breed. The random first population counts as one of the generations."""

    population: int = 100
    generations: int = 50
    expressions: int = 1  # in each individual
    crossover: float = 0.9
    mutation: float = 0.1

    def __post_init__(self) -> None:
        check_between(self, **_LIMITS)


@dataclass(frozen=True)
class Fittest:
    """The fittest individual of any generation. Its fitness is -inf if none could be scored."""

    best: Individual
    fitness: float
    scores: Memory  # of every individual that the run met


def evolve(
    fitness: Fitness,
    columns: int,
    evolution: Evolution,
    seed: int | str,
    memory: Memory | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Fittest:
    """One run over a table of `columns` columns.

    Runs with the same fitness can share a `memory`: that saves work and changes no result.
    """
    random = Random(seed)
    memory = {} if memory is None else memory
    population = first_population(columns, evolution, random)
    met: Memory = {}
    for generation in range(1, evolution.generations + 1):
        scores = remember(fitness, population, memory)
        met.update(zip(population, scores, strict=True))
        if progress:
            progress(generation, evolution.generations)
        if generation < evolution.generations:
            population = _breed(_roulette(population, scores, random), columns, evolution, random)
    best, score = max(met.items(), key=lambda item: item[1])
    return Fittest(best, score, met)


def remember(fitness: Fitness, individuals: Sequence[Individual], memory: Memory) -> list[float]:
    """Each individual's fitness, scoring only those that the memory lacks."""
    if new := list(dict.fromkeys([each for each in individuals if each not in memory])):
        for individual, score in zip(new, fitness(new).round(_DECIMALS).tolist(), strict=True):
            memory[individual] = score if math.isfinite(score) else -math.inf
    return [memory[each] for each in individuals]


def first_population(columns: int, evolution: Evolution, random: Random) -> list[Individual]:
    """Each expression is one operator on one column, or on two different ones."""

    def expression() -> Expression:
        operator = random.randrange(len(OPERATORS))
        if operator in UNARY:
            return (operator, random.randrange(columns))
        left, right = random.sample(range(columns), 2) if columns > 1 else (0, 0)
        return join(operator, left, right)

    size = range(evolution.expressions)
    return [tuple(expression() for _ in size) for _ in range(evolution.population)]


def _roulette(
    population: list[Individual], scores: list[float], random: Random
) -> list[Individual]:
    """Parents, drawn in proportion to fitness once it is shifted to be positive."""
    finite = [score for score in scores if score > -math.inf]
    if not finite:
        return random.choices(population, k=len(population))
    floor = min(finite) - (
        _WORST_SHARE * (max(finite) - min(finite)) + 1e-9 * abs(min(finite)) or 1
    )
    shares = [score - floor if score > floor else 0.0 for score in scores]
    return random.choices(population, shares, k=len(population))


def _breed(
    parents: list[Individual], columns: int, evolution: Evolution, random: Random
) -> list[Individual]:
    children = [list(parent) for parent in parents]
    chance, size = random.random, evolution.expressions
    for first, second in zip(children[::2], children[1::2], strict=False):
        if chance() < evolution.crossover:
            at = int(chance() * size)
            first[at], second[at] = cross(first[at], second[at])
    for child in children:
        if chance() < evolution.mutation:
            at = int(chance() * size)
            child[at] = mutate(child[at], columns, random)
    return list(map(tuple, children))


def cross(first: Expression, second: Expression) -> tuple[Expression, Expression]:
    """Swap the right operands, if both expressions have a binary operator at the top."""
    if type(first) is tuple and type(second) is tuple and len(first) == len(second) == 3:
        return join(first[0], first[1], second[2]), join(second[0], second[1], first[2])
    return first, second


def mutate(expression: Expression, columns: int, random: Random) -> Expression:
    """Wrap the expression in a unary operator, or join a column to it with a binary one."""
    if depth(expression) >= MAX_DEPTH:
        return expression
    if random.random() < 0.5 and nesting(expression) < MAX_NESTING:
        return (random.choice(UNARY), expression)
    return join(random.choice(BINARY), expression, random.randrange(columns))
