"""The report's terms, in a sentence each."""

TERMS = {
    "ROI": "Profit over the total staked. A lay's stake is its liability.",
    "√K·Sharpe": "The mean profit of the K bets, in standard errors. Under 2 is often luck.",
    "Accuracy": "The share of its predictions that came true, whether or not they were bet on.",
    "CLV": "Closing-line value: what the bets were worth by the sharpest prices at kick-off. It "
    "shows an edge much sooner than profit does.",
    "Best run": "The one with the highest √K·Sharpe, among those that can be trusted and have "
    "enough bets. Of two that forecast the same matches, it is the better forecaster.",
    "Drawdown": "The largest fall of the bank from a peak.",
    "Losing run": "The most losses in a row, beside the longest to expect at the market's chances.",
    "Bank needed": "The least starting bank that would have paid every stake, with hindsight.",
    "Slate": "The fixtures that were on offer together, such as a weekend's.",
    "Tries": "Everything else that was tested. The best of many looks good by luck alone.",
    "Calibration": "Whether things happened as often as a forecast said they would.",
    "RPS and log loss": "Scores for probabilities. Lower is better.",
}
