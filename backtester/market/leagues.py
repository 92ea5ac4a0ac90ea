"""Where football-data.co.uk's divisions stand in their countries."""

from typing import NamedTuple


class Standing(NamedTuple):
    country: str
    tier: int  # 1 is the top


_PYRAMIDS = {
    "England": "E0 E1 E2 E3 EC",
    "Scotland": "SC0 SC1 SC2 SC3",
    "Germany": "D1 D2",
    "Italy": "I1 I2",
    "Spain": "SP1 SP2",
    "France": "F1 F2",
    "Netherlands": "N1",
    "Belgium": "B1",
    "Portugal": "P1",
    "Turkey": "T1",
    "Greece": "G1",
}
STANDINGS = {
    code: Standing(country, tier)
    for country, codes in _PYRAMIDS.items()
    for tier, code in enumerate(codes.split(), 1)
}
