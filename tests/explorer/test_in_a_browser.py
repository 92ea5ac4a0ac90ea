import re
from contextlib import contextmanager

import pytest
from selenium.webdriver import ActionChains, Keys

from backtester import compare, run, saved_run, seal, simulate
from tests.browsers import BROWSERS, driven
from tests.explorer.serving import exploring
from tests.explorer.using import User

_FIGURES_CLEAR_THE_HEADER = """
    scrollTo(0, 60);
    const box = selector => document.querySelector(selector).getBoundingClientRect();
    return box("#figures").top >= box("header").bottom - 1"""


@pytest.fixture(scope="module")
def league():
    return simulate()


@pytest.fixture(params=BROWSERS)
def user(request, tmp_path):
    with driven(request.param, tmp_path) as driver:
        yield User(driver)


def shows_the_run_of_its_rule(user, league, **settings):
    same = run(user.rule, league, **settings)
    curve = user.driver.execute_script("return document.querySelector('.chart').data[0].y")
    assert curve[-1] == pytest.approx(same.profit, abs=0.01)
    assert re.match(
        rf"{same.bets:,} .* {re.escape(f'{same.roi:+.1%}')} ", user.text("#figures tbody")
    )
    assert len(user.all("#grid tbody tr")) == len(same.by("league"))


def test_a_newcomer_goes_from_no_data_to_a_validation(user, league, tmp_path):
    with exploring() as (address, _):
        user.open(address)
        assert "backtest fetch" in user.text("#start")
        user.find("#demo").click()
        user.until(lambda: user.all("#seal"))[0].click()
        user.until(lambda: user.all("#rule"))
        user.wait()
        assert seal(demo=True) == "2023-"

        user.choose("#bet", "Back the favourite")
        user.choose("#odds", "Best of all bookmakers")
        user.drag("odds", 1, -3, release=False)
        assert re.fullmatch(r"back favourite if odds < [\d.]+", user.rule)
        shows_the_run_of_its_rule(user, league, odds="max")  # while the button is still down
        user.release()
        user.click("#keep")

        user.type("#search", "opponent place table")
        user.drag("place_opponent", 0, 4)
        user.driver.switch_to.active_element.send_keys(Keys.RIGHT)
        user.wait()
        user.type("#search", "day of the week")
        user.click("""[data-feature="weekday"] [value='"Saturday"']""")
        assert re.search(r' and place_opponent >= \d+ and weekday == "Saturday"$', user.rule)
        shows_the_run_of_its_rule(user, league, odds="max")
        user.click("#keep")
        assert len(user.all("#versions tbody tr")) == len(user.all("#versions .legend label")) == 2

        user.click("#file")
        user.until((file := tmp_path / "system.rules").exists)
        user.until(file.read_bytes)
        assert compare(str(file), league)[0].digest == run(user.rule, league).digest

        user.click("#picks")
        assert "from 10 fixtures" in user.text("#fixtures")

        user.click("#cost")
        assert "one clean test" in user.text("dialog")
        user.click("#cancel")
        user.click("#cost")
        assert "one clean test" in user.text("dialog")
        user.click("#validate")
        assert (saved_run(1).name, saved_run(1).tried) == (user.rule, 1)
        assert saved_run(1).grade in user.text("#validations")

        parts = ("#conditions", "#figures tbody", "#versions table", "#validations")
        before = [user.rule, user.find("#odds").get_property("value"), *map(user.text, parts)]
        user.open(address)
        after = [user.rule, user.find("#odds").get_property("value"), *map(user.text, parts)]
        assert after == before

        user.click("#versions .open")
        assert "weekday" not in user.rule
        user.click("#versions .remove")
        assert len(user.all("#versions tbody tr")) == 1


def test_a_rule_is_typed_and_a_mistake_loses_nothing(user, league):
    seal("2022-", demo=True)
    with exploring("--demo") as (address, process):
        user.open(address)
        user.type("#rule", "lay draw if odds <= 9 and elo_gap > 25 top 2 by elo_gap")
        shows_the_run_of_its_rule(user, league)
        user.drag("odds", 0, 2)
        assert re.fullmatch(
            r"lay draw if odds >= \S+ and odds <= 9 and elo_gap > 25 top.*", user.rule
        )
        user.click('[data-feature="elo_gap"] .drop')
        assert "elo_gap >" not in user.rule and not user.all('[data-feature="elo_gap"]')

        user.type("#rule", mistake := "back <b>home</b> if")
        assert "<b>home</b>" in user.text("#error") and not user.all("#error b")
        user.click("#cost")
        assert not user.find("dialog").is_displayed()
        user.open(address)
        assert user.rule == mistake and user.text("#error") and user.all("#result.stale")

        user.type("#rule", "back home if odds > 900")
        assert user.text("#figures tbody").endswith("no bets") and not user.text("#error")
        user.type("#rule", "back home")
        shows_the_run_of_its_rule(user, league)

        process.terminate()
        process.wait()
        user.click("#keep")
        assert "has stopped" in user.text("#error")


@contextmanager
def slow_answers(user):
    """No request is answered until the block ends."""
    user.driver.execute_script("""
        const usual = fetch, held = new Promise(resolve => window.answer = resolve);
        window.fetch = (...given) => held.then(() => usual(...given));""")
    yield
    user.driver.execute_script("answer()")
    user.wait()


def test_nothing_is_lost_to_a_slow_answer_a_second_tab_or_a_narrow_window(user):
    seal("2022-", demo=True)
    day = """[data-feature="weekday"] [value='"{}"']""".format
    with exploring("--demo") as (address, _):
        user.open(address)
        with slow_answers(user):
            user.find("#rule").send_keys(" if odds < 3", Keys.ENTER, " and month != 9")
        assert user.rule == "back home if odds < 3 and month != 9"

        user.type("#rule", 'back home if weekday != "Friday"')
        user.click(day("Friday"))
        with slow_answers(user):
            user.find(day("Sunday")).click()
            ActionChains(user.driver).click_and_hold(user.find(day("Saturday"))).perform()
        user.release()
        assert user.rule == 'back home if weekday not in ("Saturday", "Sunday")'

        with slow_answers(user):
            for selector in (day("Sunday"), day("Saturday"), "#keep", day("Sunday"), "#keep"):
                user.find(selector).click()
        kept = [each.text for each in user.all("#versions code")]
        assert kept == ["back home", 'back home if weekday != "Sunday"']
        with slow_answers(user):
            user.find(day("Saturday")).click()
            for place in (1, 2):
                user.find(f"#versions tr:nth-child({place}) .remove").click()
        assert not user.all("#versions tr")

        first, rule = user.driver.current_window_handle, user.rule
        user.driver.switch_to.new_window("tab")
        user.open(address)
        assert user.rule == rule
        user.type("#rule", "lay draw")
        user.driver.switch_to.window(first)
        user.open(address)
        assert user.rule == rule

        user.type("#rule", f"{rule} and odds < 3.5")
        user.driver.set_window_size(1000, 600)
        user.until(lambda: user.driver.execute_script(_FIGURES_CLEAR_THE_HEADER))
        user.driver.set_window_size(500, 900)
        box = user.find("#rule")
        user.until(lambda: box.get_property("scrollHeight") <= box.get_property("clientHeight"))
