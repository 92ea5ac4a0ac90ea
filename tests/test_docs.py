"""The manual is true: its examples do what they show, and its reference pages are complete.

`sh` and `python` blocks are run in order, and a `text` block after one is part of what it prints.
Commands in other blocks only go through the parser.
"""

import inspect
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from typer.main import get_command

import backtester
from backtester.cli.app import build
from backtester.market.selections import MARKETS
from backtester.reports.html.page import TERMS
from backtester.runs import journal
from backtester.runs.result import RunResult
from backtester.strategies.loading.specs import built_in_names
from scripts import api_page
from tests.mirror import serving, write_site

ROOT = Path(__file__).parent.parent
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "datasets/README.md", *DOCS]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!http)([^)#]*)#?([^)]*)\)")


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def spans(*pages):
    return [span for page in pages for span in re.findall(r"`([^`]+)`", BLOCK.sub("", read(page)))]


def label(page):
    return str(page.relative_to(ROOT))


def commands(group, prefix="backtest"):
    for name, command in getattr(group, "commands", {}).items():
        if not hasattr(command, "commands") or command.invoke_without_command:
            yield f"{prefix} {name}", command
        yield from commands(command, f"{prefix} {name}")


COMMANDS = dict(commands(get_command(build())))

# A row of a report's table: a count of bets, their ROI and their √K·Sharpe.
PLACED_BETS = r" [1-9][\d,]* +[+-][\d.]+% +[+-]\d+\.\d\d "
FOLLOWED = r"(?m)^All +[1-9][\d,]* +[+-][\d,.]+ +[+-][\d.]+%"
A_BET = r"Bet \d+: .+ v .+ at \d"
PRINTS = {
    "run": PLACED_BETS,
    "validate": PLACED_BETS,
    "seal": r"Sealed.*: \d{4}-",
    "seal --open": r"Nothing is sealed",
    "show": PLACED_BETS,
    "show --source": r"class \w+\(",
    "compare": PLACED_BETS,
    "runs": r"(?m)^ *1 .*%",
    "runs --delete": r"Deleted",
    "sweep": FOLLOWED,
    "discover": FOLLOWED,
    "evolve": r"Scored +[1-9][\d,]* different formulas",
    "feature-table": r"Wrote [1-9][\d,]* matches",
    "fetch": r"saved +[1-9]\d* (matches|fixtures)",
    "data": r"(?m)^[1-9][\d,]* matches from",
    "picks": r"[1-9]\d* picks? from [1-9]",
    "journal": r"\d{4}-\d\d-\d\d .+ v .+ [+-]\d+\.\d\d",
    "journal import": r"Bets imported: [1-9]",
    "journal confirm": A_BET,
    "journal add": A_BET,
    "journal cash-out": r"cashed out at",
    "journal deposit": r"[1-9][\d,.]* deposited",
    "journal undo": r"Undid change \d",
    "journal history": r"Deposited",
}
WRITES = ("--html", "--bets", "--output", "--save")


def typed(code):
    """Each command of a block, as its name and the words after `backtest`."""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("backtest "):
            words = shlex.split(line, comments=True)
            yield " ".join(words[: 3 if " ".join(words[:3]) in COMMANDS else 2]), words[1:]


def run_command(backtest, name, words):
    out, err = backtest(*words)
    kind = name.removeprefix("backtest ")
    kind = next((f"{kind} {word}" for word in words if f"{kind} {word}" in PRINTS), kind)
    assert re.search(PRINTS[kind], out + err), (words, out, err)
    for flag, file in pairwise(words):
        if flag in WRITES:
            assert Path(file).stat().st_size > 100, file
    return out


def checked_print(*values):
    for value in values:
        assert not re.fullmatch(r"|None|nan|\[\]|\(\)|{}|<.* at 0x\w+>", str(value)), values
        assert not getattr(value, "empty", False), values
        if isinstance(value, RunResult):
            assert value.bets, value
    print(*values)


def run_python(code, names, capsys):
    if file := re.match(r"# (\w+\.py)\n", code):
        Path(file[1]).write_text(code, encoding="utf-8")
    exec(code, names)
    out = capsys.readouterr().out
    saved = re.findall(r"(?:savefig|to_csv)\(\"(.+?)\"", code)
    assert all(Path(name).stat().st_size > 100 for name in saved)
    assert out or saved or file, f"It shows nothing:\n{code}"
    assert "report(" not in code or re.search(PLACED_BETS, out), out
    return out


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    write_site(folder := tmp_path_factory.mktemp("site"))
    with serving(folder) as address:
        yield address


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_the_examples_do_what_they_show(page, mirror, backtest, tmp_path, monkeypatch, capsys):
    for folder in ("strategies", "datasets"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BACKTESTER_DATA_URL", mirror)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("backtester.datasets.football_data.download.time.sleep", lambda _: None)
    names, out = {"__name__": "example", "print": checked_print}, None
    for language, code in BLOCK.findall(read(page)):
        if language == "python":
            out = run_python(code, names, capsys)
        elif language == "sh":
            out = "".join(run_command(backtest, *command) for command in typed(code))
        elif language == "text":
            assert out is not None, f"No example printed this:\n{code}"
            assert code in re.sub(r" +\n", "\n", out + "\n")
        else:
            out = None
            for name, words in typed(code):
                COMMANDS[name].make_context(name, words[name.count(" ") :])


# Where a command's own options are explained. The shared ones are in commands.md.
OWN_PAGES = {
    "feature-table": "workbench.md",
    "fetch": "data.md",
    "data": "data.md",
    "aliases": "joining.md",
    "sweep": "sweeps.md",
    "explore": "explorer.md",
    "discover": "discover.md",
    "evolve": "cost-sensitive.md",
    "cost-sensitive": "cost-sensitive.md",
    "svm": "svm.md",
    "picks": "picks.md",
    "journal": "journal.md",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_listed_and_its_options_are_on_its_page(name):
    assert any(re.fullmatch(rf"{name}( [A-Z.]+)*", span) for span in spans("commands.md"))
    own = [OWN_PAGES[word] for word in name.split() if word in OWN_PAGES]
    words = " ".join(spans("commands.md", *own)).split()
    for parameter in COMMANDS[name].params:
        flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag[0] == "-"]
        assert not flags or set(flags) & set(words), flags


def test_every_option_in_the_manual_exists():
    options = [option for command in COMMANDS.values() for option in command.params]
    flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    shown = {word for span in spans(*PAGES) for word in span.split() if word.startswith("--")}
    assert shown - flags <= {"--help"}


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_strategy_is_listed_and_is_on_the_page_that_its_row_links(name):
    named = re.compile(rf"`{name}[`:]")
    table = read("commands.md").split("## Naming a strategy")[1].split("\n## ")[0]
    [row] = filter(named.search, table.splitlines())
    assert all(named.search(read(page)) for page, _ in LINK.findall(row))


@pytest.mark.parametrize("name", MARKETS)
def test_a_market_has_a_row_with_its_selections(name):
    [row] = re.findall(rf"(?m)^\|[^|]*`{name}`[^|]*\|.*", read("bets.md"))
    if " to `" not in row:  # correct scores are given as a range
        assert all(f"`{selection}`" in row for selection in MARKETS[name].outcomes)


def test_every_figure_is_defined():
    result = backtester.run("favourite", backtester.simulate(seasons=1, teams=6))
    assert set(result.to_dict()) - set(spans("metrics.md")) == set()


API = {
    f"{module}.{name}": api_page.public(module, name)
    for module, names in api_page.NAMES.items()
    for name in names
}


def test_the_api_page_has_every_public_name_and_every_import_of_the_manual():
    wanted = {f"{m.__name__}.{name}" for m in (backtester, journal) for name in m.__all__}
    for page in PAGES:
        for module, names in re.findall(r"from (backtester\S*) import (.+)", read(page)):
            wanted |= {f"{module}.{name}" for name in names.split(", ")}
    assert wanted - set(API) == set()


def test_the_api_page_is_what_the_docstrings_give():
    assert read("api.md") == api_page.page(), "Run: make docs"


@pytest.mark.parametrize("name", [n for n in API if n.split(".")[-1] not in api_page.NOT_CALLED])
def test_a_public_call_documents_each_of_its_arguments(name):
    documented = {argument.lstrip("*") for argument in api_page.arguments(API[name])}
    assert documented == set(inspect.signature(API[name]).parameters)


def test_the_glossary_defines_the_reports_terms_in_the_same_words():
    rows = re.findall(r"(?m)^\| \[?(.+?)(?:\]\(.*?\))? \| (.+) \|$", read("glossary.md"))
    for term, meaning in TERMS.items():
        assert dict(rows)[term].startswith(meaning), term


def test_the_readme_lists_every_page():
    table = read(ROOT / "README.md").split("## Manual")[1]
    assert set(DOCS) <= {ROOT / path for path, _ in LINK.findall(table)}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("reports/*.md"))], ids=label
)
def test_every_link_leads_somewhere(page):
    for path, anchor in LINK.findall(read(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", read(target)))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
