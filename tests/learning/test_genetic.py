import numpy as np
import pytest

from backtester.errors import BacktestError
from backtester.learning.evaluation import Evaluator
from backtester.learning.expressions import parse
from backtester.learning.genetic import Evolution, cross, evolve

NAMES = ("a", "b", "c", "d")
TABLE = np.random.default_rng(0).uniform(1, 5, (200, 4))


def likeness_to(text):
    evaluator = Evaluator(TABLE)
    planted = evaluator.values([parse(text, NAMES)])[0]

    def fitness(individuals):
        with np.errstate(all="ignore"):
            rows = evaluator.values([each[0] for each in individuals])
            return np.array([np.corrcoef(row, planted)[0, 1] for row in rows])

    return fitness


def test_a_formula_that_no_first_population_holds_is_found():
    fitness, memory = likeness_to("(a - b) * c"), {}
    runs = [evolve(fitness, 4, Evolution(generations=15), seed, memory) for seed in range(3)]
    assert max(runs, key=lambda run: run.fitness).best == (parse("(a - b) * c", NAMES),)


def test_a_shared_memory_saves_work_and_changes_nothing():
    scored, memory, evolution = [], {}, Evolution(20, 6, expressions=2)
    fitness = likeness_to("a / b")

    def counting(individuals):
        scored.extend(individuals)
        return fitness(individuals)

    shared = [evolve(counting, 4, evolution, seed, memory) for seed in (1, 2, 1)]
    assert shared == [evolve(fitness, 4, evolution, seed) for seed in (1, 2, 1)]
    assert len(scored) == len(set(scored)) == len(shared[0].scores | shared[1].scores)


def test_crossover_swaps_operands_of_top_level_binary_operators_only():
    first, second, wrapped = (parse(x, NAMES) for x in ("sin(a) - b", "c / d", "ln(a + b)"))
    assert cross(first, second) == (parse("sin(a) - d", NAMES), parse("c / b", NAMES))
    assert cross(first, wrapped) == (first, wrapped)


@pytest.mark.parametrize(("score", "expected"), [(np.nan, -np.inf), (np.inf, -np.inf), (-3, -3)])
def test_evolution_goes_on_when_nothing_is_fitter_than_anything_else(score, expected):
    run = evolve(lambda many: np.full(len(many), score), 1, Evolution(5, 4), 0)
    assert run.fitness == expected


def test_impossible_settings_are_refused():
    with pytest.raises(BacktestError, match="population is 1"):
        Evolution(population=1)
