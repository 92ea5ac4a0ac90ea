"""What the evidence comes to, after all that was tried: a grade, and its reasons in plain words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from backtester.analysis.evidence import Evidence
from backtester.analysis.luck import after_trying

LEVEL = 0.05
FEW_BETS = 100
BEATS_THE_CLOSE, DISPUTED, SUSPECT = "beats the close", "disputed", "suspect"
_RUINOUS = 0.5  # of the bank
_CLEARLY = 1.96  # standard errors


def chance(p: float) -> str:
    if p < 0.0001 or p > 0.99:
        return "under 0.01%" if p < 0.0001 else "over 99%"
    return f"{p:.2%}" if p < 0.01 else f"{p:.1%}" if p < 0.1 else f"{p:.0%}"


def span(low: float | None, high: float | None) -> str:
    if low is None or high is None or high - low < 1e-9:  # as when every bet won at one price
        return ""
    return f" (95%: {low:+.1%} to {high:+.1%})"


def warning(suspect: Sequence[str]) -> str:
    return " ".join(["Do not trust this run.", *suspect])


def dispute(evidence: Evidence) -> str:
    """What to add to a claim of profit, if the closing line is clearly against it."""
    if (evidence.clv_high or 0) >= 0:
        return ""
    return " But the closing line disputes it: a leak or a search is far likelier than skill."


class Headline(NamedTuple):
    grade: str  # for a row of a table
    sentence: str


@dataclass(frozen=True)
class Verdict:
    evidence: Evidence
    compared: int = 1  # the runs that are shown together
    tried: int = 1  # all the tries that bear on this one
    suspect: Sequence[str] = ()
    lost: float = 0.0  # the share of the bank that is gone
    disputable: bool = True  # whether a leak or a search could be behind the profit
    at_level_stakes: bool = False  # whether the evidence is of its picks, and not of its stakes
    bust: bool = False

    def _is_unlikely(self, p: float | None) -> bool:
        return p is not None and after_trying(p, max(self.compared, self.tried)) < LEVEL

    @property
    def _beyond_luck(self) -> bool:
        found = self.evidence
        p = found.p_value if found.p_repeated is None else found.p_repeated
        return (found.roi or 0) > 0 and self._is_unlikely(p)

    @property
    def _loses(self) -> bool:
        found = self.evidence
        return found.bets >= FEW_BETS and found.p_loss is not None and found.p_loss < LEVEL

    @property
    def _roi_lags(self) -> bool:
        """Whether the ROI is clearly below the CLV."""
        found = self.evidence
        return self._loses or (found.clv or 0) - (found.roi or 0) > _CLEARLY * found.roi_error

    @property
    def _beats_the_close(self) -> bool:
        return self._is_unlikely(self.evidence.p_clv) and not self._roi_lags

    @property
    def headline(self) -> Headline:
        """Where the picks are judged at level stakes, what the plan did to the bank comes first."""
        if not self.at_level_stakes or self.suspect:
            return self._of_evidence
        grade, sentence = replace(self, lost=0)._of_evidence
        sentence = f"At level stakes: {sentence[0].lower()}{sentence[1:]}"
        if self.bust:
            return Headline("bust", f"It went bust. {sentence}")
        if round(self.lost, 2) > 0:
            sentence = f"It lost {self.lost:.0%} of its bank. {sentence}"
        return Headline("ruinous" if self.lost >= _RUINOUS else grade, sentence)

    @property
    def _of_evidence(self) -> Headline:
        found, few = self.evidence, self.evidence.bets < FEW_BETS
        if self.suspect:
            return Headline(SUSPECT, warning(self.suspect))
        if not found.bets:
            return Headline("no bets", "No bets to judge.")
        if found.roi is None:
            return Headline("too few bets", "Free bets alone show nothing.")
        if found.riskless:
            said = "it is an arbitrage, which cannot lose if every price can really be had."
            return Headline("arbitrage", f"Not luck: {said}")
        if self._beyond_luck and self.disputable and dispute(found):
            return Headline(DISPUTED, f"The profit is more than luck explains.{dispute(found)}")
        if self._beyond_luck and few:
            return Headline("edge? few bets", "Unlikely to be luck, but on few bets.")
        if self._beyond_luck:
            return Headline("beyond luck", "Unlikely to be luck.")
        ruin = f"It lost {self.lost:.0%} of its bank." if self.lost >= _RUINOUS else ""
        if self._loses:
            said = f"It loses, by more than bad luck explains. {ruin}".strip()
            return Headline("ruinous" if ruin else "loses", said)
        if ruin:
            said = "Its stakes are too large for that bank, whatever its edge."
            return Headline("ruinous", f"{ruin} {said}")
        if self._beats_the_close:
            return Headline(
                BEATS_THE_CLOSE, "It beats the close, though its profit proves nothing."
            )
        if few:
            return Headline("too few bets", "Too few bets to tell.")
        if found.roi > 0:
            return Headline("could be luck", "This profit could well be luck.")
        return Headline("no edge seen", "No sign of an edge in profit.")

    @property
    def shows_edge(self) -> bool:
        """Whether its profit or its CLV is beyond luck, and nothing speaks against that."""
        if self._of_evidence.grade in (SUSPECT, DISPUTED):
            return False
        return bool(self.evidence.riskless or self._beyond_luck or self._beats_the_close)

    @property
    def is_promising(self) -> bool:
        """Whether it is worth validating: it would pass as a first try, or its outlook is good."""
        if self.suspect or self.evidence.riskless:
            return False
        alone, found = Verdict(self.evidence), self.evidence
        hopeful = found.bets >= FEW_BETS and min(found.roi or 0, found.outlook or 0) > 0
        return alone._beyond_luck or alone._beats_the_close or hopeful

    @property
    def outlook(self) -> float | None:
        return None if self._of_evidence.grade in (SUSPECT, DISPUTED) else self.evidence.outlook

    @property
    def _roi_name(self) -> str:
        return "ROI at level stakes" if self.at_level_stakes else "ROI"

    @property
    def roi_in_words(self) -> str:
        found = self.evidence
        return f"{self._roi_name} {found.roi:+.1%}{span(found.roi_low, found.roi_high)}"

    def __str__(self) -> str:
        found, sentences = self.evidence, [self.headline.sentence]
        if found.roi is None:
            return sentences[0]
        if self.suspect or found.riskless:  # the chance of luck then means nothing
            return f"{sentences[0]} {self._roi_name} {found.roi:+.1%}. {self._closing_line()}"
        sentences += [
            f"{self.roi_in_words}.",
            f"The chance of doing this well with no edge is {self._chances()}.",
            self._closing_line(),
        ]
        if self.outlook is not None:
            sentences.append(f"The outlook, or ROI to expect from now on, is {self.outlook:+.1%}.")
        if found.bets < FEW_BETS:
            bets = f"{found.bets} bets show" if found.bets > 1 else "One bet shows"
            sentences.append(f"{bets} very little, and any interval here is too narrow.")
        if not self._loses:
            sentences.append(
                f"It takes about {found.bets_to_settle:,} such bets to show an edge of "
                f"{found.edge_to_settle:.1%}."
            )
        return " ".join(sentences)

    def _chances(self) -> str:
        found, p = self.evidence, self.evidence.p_value or 0
        said = [chance(p)]
        if (found.roi or 0) <= 0:
            return said[0]
        if found.p_repeated is not None:
            said.append(f"{chance(found.p_repeated)} for a record that is checked as it grows")
        if self.compared > 1:
            said.append(
                f"{chance(after_trying(p, self.compared))} for the best of these {self.compared}"
            )
        if self.tried > self.compared:
            said.append(f"{chance(after_trying(p, self.tried))} after {self.tried:,} tries")
        return "; ".join(said)

    def _closing_line(self) -> str:
        found = self.evidence
        if found.clv is None:
            return "There is no closing line to judge it by."
        interval = span(found.clv_low, found.clv_high)
        value = f"{found.clv:+.1%}{interval} on {found.clv_coverage:.0%} of bets"
        if found.clv > 0 and found.clv_placebo is not None:
            value += (
                f", where the market's own probabilities would have got {found.clv_placebo:+.1%}"
            )
        return f"The closing line {self._closing_line_says()}: CLV {value}."

    def _closing_line_says(self) -> str:
        found = self.evidence
        if self._is_unlikely(found.p_clv):
            if self.suspect:
                return "is beaten"
            return (
                "promises more than the profit bears out" if self._roi_lags else "suggests an edge"
            )
        if (found.clv_high or 0) < 0:
            return "is against it"
        if (found.clv_low or 0) <= 0:
            return "is not clear"
        if found.clv_placebo is not None and found.clv_placebo >= (found.clv_low or 0):
            return "credits its prices, not its picks"
        return "favours it, but by too little to show an edge"
