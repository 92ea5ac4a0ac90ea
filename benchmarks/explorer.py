"""The explorer in each browser, on all the site's files: from a drag to the repaint."""

import os
import statistics
import tempfile

from benchmarks.measure import show, site
from tests.browsers import BROWSERS, driven
from tests.explorer.serving import exploring
from tests.explorer.using import User

RULES = {
    "back home": "odds",
    "back team if form_points_team > 1": "odds",
    "back favourite if odds < 2 and place_team <= 6 and elo_gap > 0 and month != 8": "odds",
}
# The frame that shows the answer is painted before a task that its callback queues.
TIMER = """
window.times = [];
addEventListener("input", event => window.began = event.timeStamp, true);
new MutationObserver(() => {
  const began = window.began;
  if (!began || document.body.classList.contains("busy")) return;
  window.began = null;
  requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - began)));
}).observe(document.body, {attributeFilter: ["class"]});
"""


def drags(user, feature):
    """The seconds that each step takes, as a handle goes over its bars."""
    user.driver.execute_script("times.length = 0")
    user.drag(feature, 0, 10, pause=0.4, release=False)
    times = user.driver.execute_script("return times")
    user.release()
    return [each / 1e3 for each in times]


def main():
    for browser in BROWSERS:
        with tempfile.TemporaryDirectory() as home:
            os.environ["BACKTESTER_HOME"] = home
            with (
                exploring("--data", site().parent) as (address, _),
                driven(browser, home) as driver,
            ):
                (user := User(driver)).open(address)
                user.find("#decline").click()  # every season, so that there is most to do
                user.until(lambda user=user: user.all("#rule"))
                driver.execute_script(TIMER)
                for rule, feature in RULES.items():
                    user.type("#rule", rule)
                    job = f"{browser}, from {user.text('#figures td')} bets"
                    times = drags(user, feature)
                    show(f"{job}, median", statistics.median(times), target="100 ms")
                    show(f"{job}, slowest", max(times))


if __name__ == "__main__":
    main()
