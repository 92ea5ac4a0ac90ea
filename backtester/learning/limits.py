"""The bounds of a model's settings."""

from backtester.errors import BacktestError


def check_between(model: object, **limits: tuple[float, float]) -> None:
    for name, (least, most) in limits.items():
        if not least <= (value := getattr(model, name)) <= most:
            raise BacktestError(f"{name} is {value}. Give a number from {least:g} to {most:,.0f}.")
