"""How a run's result shows itself at a prompt and in a notebook."""

from html import escape
from typing import NamedTuple

FORMATS = {
    "bets": ",",
    "roi": "+.1%",
    "outlook": "+.1%",
    "rating": "+.2f",
    "accuracy": ".1%",
    "market_accuracy": ".1%",
    "profit": "+,.2f",
    "max_drawdown": ".1%",
}


class Summary(NamedTuple):
    title: str
    data: str  # which matches were scored
    figures: dict[str, str]
    sentences: list[str]

    def as_text(self) -> str:
        figures = ", ".join(f"{name} {value}" for name, value in self.figures.items())
        return "\n".join([f"{self.title}: {figures}", *self.sentences])

    def as_html(self) -> str:
        head = "".join(f"<th>{name}</th>" for name in self.figures)
        cells = "".join(f"<td>{value}</td>" for value in self.figures.values())
        title = escape(f"{self.title}, on {self.data}")
        words = "".join(f"<p>{escape(text)}</p>" for text in self.sentences)
        return f"<div><b>{title}</b><table><tr>{head}</tr><tr>{cells}</tr></table>{words}</div>"
