"""The claims of Tsakonas et al., and whether they hold on a set of test matches."""

from dataclasses import dataclass

from backtester.studies.papers.cost_sensitive_claims import Finding
from backtester.studies.papers.draws import DRAW_RULES, THREE_WAY, Accuracy, advantage, marks
from backtester.studies.svm import ALWAYS, RIVALS, Estimates, Window

PAPER_ACCURACY = {"svm": 43 / 70, "fuzzy": 0.64, "neural": 0.64, "gp": 0.6428}
BOTH_SETS = ("fuzzy", "neural")  # the paper's figures for these count the training matches too
_CLOSE = 0.05  # how far one model's accuracy may trail another's and still keep up


@dataclass(frozen=True)
class Claim:
    text: str
    window: Finding | None  # on the matches that stand for the paper's
    everywhere: Finding  # on all the windows of that league


def accuracy(estimates: Estimates, model: str, rule: str) -> Accuracy:
    return Accuracy.from_marks(marks(estimates.by_model[model], estimates.lead, rule))


def lead_over(
    tests: Estimates, model: str, other: str, rule: str
) -> tuple[float, float | None, float | None]:
    first, second = (marks(tests.by_model[name], tests.lead, rule) for name in (model, other))
    return advantage(first, second, tests.dates)


def gathered(windows: list[Window], both_sets: bool = False) -> Estimates:
    return Estimates.joined([w.test for w in windows] + [w.training for w in windows if both_sets])


def points(gain: float, low: float | None, high: float | None) -> str:
    span = "" if low is None or high is None else f" ({100 * low:+.1f} to {100 * high:+.1f})"
    return f"{100 * gain:+.1f}{span}"


def _verdict(held: bool, failed: bool) -> str:
    return "held" if held else "did not hold" if failed else "unclear"


def _reaches(windows: list[Window]) -> Finding:
    found = [accuracy(gathered(windows), "svm", rule) for rule in DRAW_RULES]
    paper, shares = PAPER_ACCURACY["svm"], [each.share for each in found]
    verdict = _verdict(min(shares) >= paper, max(each.interval[1] for each in found) < paper)
    return Finding(verdict, f"{min(shares):.1%} to {max(shares):.1%}, by how a draw is scored")


def _informs(windows: list[Window]) -> Finding:
    gain, low, high = lead_over(gathered(windows), "svm", ALWAYS, "dropped")
    verdict = _verdict(low is not None and low > 0, high is not None and high <= 0)
    return Finding(verdict, f"{points(gain, low, high)} points on always +1, draws dropped")


def _rival(model: str, windows: list[Window]) -> Finding:
    found = accuracy(gathered(windows, model in BOTH_SETS), model, THREE_WAY)
    paper, (_, high) = PAPER_ACCURACY[model], found.interval
    verdict = _verdict(found.share >= paper, high < paper)
    return Finding(verdict, f"{found.share:.1%}")


def _competes(windows: list[Window]) -> Finding:
    tests = gathered(windows)
    best = max(RIVALS, key=lambda model: accuracy(tests, model, THREE_WAY).share)
    gain, low, high = lead_over(tests, "svm", best, THREE_WAY)
    verdict = _verdict(low is not None and low > -_CLOSE, high is not None and high < -_CLOSE)
    return Finding(verdict, f"{points(gain, low, high)} points on {best}, three-way")


def claims(paper: Window | None, windows: list[Window]) -> list[Claim]:
    def findings(these: list[Window]) -> list[Finding]:
        rivals = [_rival(model, these) for model in RIVALS]
        return [_reaches(these), _informs(these), _competes(these), *rivals]

    texts = (
        "The SVM is right 61.4% of the time",
        "It tells more than a constant answer",
        "It keeps up with the other models",
        "The fuzzy model gets 64% on both sets",
        "The network gets 64% on both sets",
        "Genetic programming gets 64.28%",
    )
    own = findings([paper]) if paper else [None] * len(texts)
    return [Claim(*row) for row in zip(texts, own, findings(windows), strict=True)]
