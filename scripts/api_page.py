"""Write docs/api.md from the docstrings of the public names: python -m scripts.api_page"""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name
from textwrap import dedent

from backtester.runs.settings import Keywords, Settings

PAGE = Path(__file__).parent.parent / "docs/api.md"
INTRODUCTION = """# Python API

This page is made from the docstrings by `make docs`. Keywords mean the same as
[the commands' options](commands.md): `max_stake=50` is `--max-stake 50`.
`help()` gives the types."""

# For each module, its public names, each with the part of the manual that explains it.
NAMES = {
    "backtester": {
        "load": "data.md",
        "fetch": "data.md#downloading",
        "simulate": "data.md#the-simulated-league",
        "propose_aliases": "joining.md#team-names",
        "feature_table": "workbench.md#a-table-of-features",
        "remove_margin": "metrics.md#removing-a-margin",
        "run": "metrics.md#figures",
        "compare": "luck.md#many-tries",
        "seal": "luck.md#sealed-seasons",
        "validate": "luck.md#sealed-seasons",
        "sweep": "sweeps.md",
        "discover": "discover.md",
        "evolve": "cost-sensitive.md#backtest-evolve",
        "picks": "picks.md#from-python",
        "saved_run": "saved-runs.md",
        "report": "commands.md#reports",
        "write_html": "page.md",
        "BacktestError": "commands.md#output-and-endings",
        "Strategy": "strategies.md",
        "Bet": "bets.md",
        "Multiple": "bets.md#multiples",
        "Forecast": "strategies.md#forecasts",
        "Feature": "features.md#your-own",
        "ModelStrategy": "own-models.md",
        "Predictions": "own-models.md#probabilities-made-elsewhere",
        "StakingPlan": "staking.md#your-own-plan",
    },
    "backtester.runs.journal": {
        "journal": "journal.md#settlement",
        "Journal": "journal.md#do-i-have-an-edge",
        "record": "picks.md#from-python",
        **dict.fromkeys(
            ("confirm", "add_bet", "amend", "void", "cash_out", "delete_picks"),
            "journal.md#what-you-struck",
        ),
        "import_bets": "journal.md#importing-a-history",
        "deposit": "journal.md#the-bank",
        **dict.fromkeys(("history", "undo"), "journal.md#taking-a-change-back"),
    },
    "backtester.features.ratings": dict.fromkeys(("Elo", "Pi"), "features.md#ratings"),
    "backtester.learning": {
        "cost_sensitive.MetaCost": "cost-sensitive.md#the-estimators",
        "cost_sensitive.CostSensitiveClassifier": "cost-sensitive.md#the-estimators",
        "naive_bayes.NaiveBayes": "cost-sensitive.md#learners",
        "ripper.Ripper": "cost-sensitive.md#learners",
        "decision_table.DecisionTable": "cost-sensitive.md#learners",
        "support_vectors.SupportVectorRegressor": "svm.md#strategies",
        "support_vectors.SupportVectorClassifier": "svm.md#strategies",
        "fuzzy.MamdaniRegressor": "svm.md#strategies",
        "neural.NeuralRegressor": "svm.md#strategies",
        "symbolic.SymbolicRegressor": "svm.md#strategies",
    },
    "backtester.studies.svm": {"reproduce_svm": "svm.md#reproducing-it"},
}
# Users derive from these classes, catch them or are given them, so no call is shown.
NOT_CALLED = {
    *("BacktestError", "Strategy", "Feature", "ModelStrategy"),
    *("Predictions", "StakingPlan", "Journal"),
}


def sections(thing):
    """A docstring's opening text, and its sections like "Args" by their titles."""
    opening, *rest = re.split(r"(?m)^(Args|Attributes|Returns|Example):\n", inspect.getdoc(thing))
    titled = {
        title: dedent(text).strip() for title, text in zip(rest[::2], rest[1::2], strict=True)
    }
    return opening.strip(), titled


def arguments(thing):
    """The meaning of each documented argument or class attribute, by its name."""
    titled = sections(thing)[1]
    listed = titled.get("Args") or titled.get("Attributes", "")
    entries = re.findall(r"(?m)^(\**\w+): (.*(?:\n .*)*)", listed)
    return {name: " ".join(meaning.split()) for name, meaning in entries}


def takes_settings(thing):
    return thing is not Settings and arguments(thing).keys() >= Keywords.__optional_keys__


def call(name, thing):
    """The signature without its types, and with the keywords of a run as `**settings`."""
    hidden = Keywords.__optional_keys__ if takes_settings(thing) else ()
    parameters = []
    for each in inspect.signature(thing).parameters.values():
        if each.name not in hidden:
            is_object = each.default is not each.empty and repr(each.default).startswith("<")
            default = ... if is_object else each.default
            parameters.append(each.replace(annotation=each.empty, default=default))
    if hidden:
        parameters.append(inspect.Parameter("settings", inspect.Parameter.VAR_KEYWORD))
    return name + str(inspect.Signature(parameters)).replace("'", '"').replace("Ellipsis", "...")


def table(meanings):
    rows = (f"| `{name}` | {meaning} |" for name, meaning in meanings.items())
    return "\n".join(["| Name | Meaning |", "|---|---|", *rows])


def entry(name, thing, link):
    """The paragraphs about one public name."""
    opening, titled = sections(thing)
    yield f"### `{name}`"
    if name not in NOT_CALLED:
        yield f"`{call(name, thing)}`"
    yield f"{opening} See [the manual]({link})."
    meanings = arguments(thing)
    if takes_settings(thing):
        meanings = {k: v for k, v in meanings.items() if k not in Keywords.__optional_keys__}
        meanings["**settings"] = "The [settings of a run](#settings)."
    if meanings:
        yield table(meanings)
    if "Returns" in titled:
        yield f"**Returns:** {titled['Returns']}"
    if "Example" in titled:
        yield f"```python\n{titled['Example']}\n```"


def public(module, name):
    path, _, attribute = f"{module}.{name}".rpartition(".")
    return resolve_name(f"{path}:{attribute}")


def page():
    paragraphs = [INTRODUCTION]
    for module, names in NAMES.items():
        paragraphs.append(f"## `{module}`")
        for name, link in names.items():
            paragraphs += entry(name, public(module, name), link)
    paragraphs += ["## Settings", f"`{call('', Settings)[1:-1]}`", table(arguments(Settings))]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
