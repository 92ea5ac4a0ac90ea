"""The manual is run: `sh` and `python` blocks in order, and other commands through the parser."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

import backtester
from backtester.cli.app import build
from backtester.strategies.loading.specs import built_in_names
from tests.mirror import serving, write_site

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "datasets/README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(group, prefix="backtest"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


COMMANDS = dict(commands(get_command(build())))


def typed(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith("backtest ")]


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    write_site(folder := tmp_path_factory.mktemp("site"))
    with serving(folder) as address:
        yield address


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run(page, mirror, backtest, tmp_path, monkeypatch):
    for folder in ("strategies", "datasets"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BACKTESTER_DATA_URL", mirror)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("backtester.datasets.football_data.download.time.sleep", lambda _: None)
    names = {"__name__": "example"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            if file := re.match(r"# (\w+\.py)\n", code):
                Path(file[1]).write_text(code)
            exec(compile(code, page.name, "exec"), names)
        for words in typed(code):
            if language == "sh":
                assert any(backtest(*words[1:]))
            else:
                length = 2 if " ".join(words[:2]) in COMMANDS else 3
                COMMANDS[" ".join(words[:length])].make_context(words[1], words[length:])


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    assert f"`{name}" in (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    for parameter in COMMANDS[name].params:
        flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag[0] == "-"]
        assert not flags or any(re.search(rf"{flag}(?![\w-])", MANUAL) for flag in flags), flags


def test_every_strategy_and_public_name_is_documented():
    for name in [*built_in_names(), *backtester.__all__]:
        assert re.search(rf"\b{name}\b", MANUAL), name
    assert all(getattr(backtester, name) for name in backtester.__all__)


@pytest.mark.parametrize(
    "page",
    [*PAGES, *sorted(ROOT.glob("reports/*.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
