from typing import Any

from backtester.datasets.parsing.values.team_names import read_aliases
from backtester.datasets.side_table import SideTable, read_side_tables
from backtester.engine.schedule import Schedule
from backtester.errors import BacktestError
from backtester.strategies.models.betting_rule import BettingRule
from backtester.strategies.models.forecaster import Forecaster
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.restrictions import without_parameters
from backtester.strategies.models.stated_forecaster import PredictionReader, StatedForecaster

_AS_PARAMETERS = (
    " For predictions, these options are parameters, like "
    "predictions:file=FILE,date_order=dmy,columns=home:Heim+away:Gast."
)


@without_parameters("estimator", "target", "line", "markets", "refit", "min_history")
class Predictions(ModelStrategy):
    """Backs the edges in probabilities that were made elsewhere, calibrated like any model's.

    Args:
        file: A file or DataFrame with the columns date, home, away, and probabilities like p_home.
        min_edge: Back every selection with this edge, like 0.05. None backs every likeliest one.
        confirm: Whether to bet only where the calibrated probability has an edge as well.
        calibrate: Whether to stake on probabilities that are weighed against the market's.
        window: How many seasons before the current one calibration learns from, or None for all.
        pooled: Whether one calibration serves all leagues. If not, each league has its own.
        columns: The file's own headings, each as "NAME:HEADING", like "p_home:H".
        aliases: A file of team names, beyond the aliases that the matches were loaded with.
        date_order: The order of day, month and year in the file's dates: "dmy", "mdy" or "ymd".
        zone: The time zone of the file's times, like "UTC". By default, the UK's.
        features: Features for a subclass's hooks to read. The probabilities do not use them.
    """

    min_edge: float | None = 0.0
    confirm: bool = False
    file: Any = ""
    columns: tuple[str, ...] = ()
    aliases: str | None = None
    date_order: str | None = None
    zone: str | None = None

    cautious = True

    def _make_forecaster(self, schedule: Schedule) -> Forecaster:
        if isinstance(self.file, str) and not self.file:
            raise BacktestError("It needs a file of probabilities: predictions:file=FILE.")
        reader = PredictionReader(schedule, self.note)
        try:
            for table in self._tables(schedule):
                reader.read(table)
        except BacktestError as error:
            hint = _AS_PARAMETERS if "--" in str(error) else ""
            raise BacktestError(f"{error}{hint}") from None
        if not (sheets := reader.sheets()):
            raise BacktestError(" ".join(["None of its predictions can be used.", *self._notes]))
        return StatedForecaster(sheets, schedule)

    def _tables(self, schedule: Schedule) -> list[SideTable]:
        return read_side_tables(
            self.file,
            columns=dict(str(pair).partition(":")[::2] for pair in self.columns),
            date_order=self.date_order,  # type: ignore[arg-type]
            zone=self.zone,
            aliases={**schedule.feed.matches.aliases, **read_aliases(self.aliases)},
        )

    def _betting_rule(self) -> BettingRule:
        return BettingRule(self.min_edge, own_edges=True, confirm=self.confirm)
