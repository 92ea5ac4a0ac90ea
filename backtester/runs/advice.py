"""What to tell the user of a promising run about validating it."""

from collections.abc import Sequence

from backtester.runs.scope import Scope
from backtester.runs.seal import command, first_to_seal
from backtester.runs.storage.saved_validations import Validation


def validation_advice(scope: Scope, done: Sequence[Validation]) -> list[str]:
    """What each validation found, and the next step if a league of the run has had none."""
    said = list(map(str, done))
    if scope.seasons.keys() - {league for each in done for league in each.scope.seasons}:
        said.append(f"Not validated{' in every league' if done else ''}. {_next_step(scope)}")
    return said


def _next_step(scope: Scope) -> str:
    if scope.sealed:
        return (
            "Once you have settled on it, test it on the sealed seasons: give "
            "backtest validate the same strategy and options."
        )
    years = sorted({int(name[:4]) for names in scope.seasons.values() for name in names})
    if len(years) == 1:
        return "Load more seasons, and see: backtest validate --help"
    sealing = command(f"{first_to_seal(years)}-", scope.simulated)
    return (
        f"Seal the latest seasons ({sealing}), refine it on the rest, then use "
        "backtest validate. Runs that saw those seasons will count against it."
    )
