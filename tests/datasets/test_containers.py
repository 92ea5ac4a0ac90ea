"""Archives, JSON, Parquet and polars frames give the matches of the plain file."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester.datasets import archives as unpacking
from backtester.datasets.files import File
from backtester.datasets.loading import load
from backtester.datasets.parsing.formats.tables import parse_tables
from backtester.errors import BacktestError

CSV = b"""date,home,away,home_goals,away_goals,odds_home,odds_draw,odds_away
2020-09-05,Ash,Elm,2,1,2.1,3.4,3.6
2020-09-19,Elm,Oak,0,0,1.75,3.8,4.5
2020-10-03,Oak,Ash,,,2.5,3.25,2.9
"""
FRAME = pd.read_csv(io.BytesIO(CSV))


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def written(writer, **options):
    writer(stream := io.BytesIO(), **options)
    return stream.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


FORMS = {
    "vale.csv.gz": gzip.compress(CSV),
    "vale.csv.bz2": bz2.compress(CSV),
    "vale.csv.xz": lzma.compress(CSV),
    "a.zip": zipped({"x/vale.csv": CSV, "__MACOSX/x/._vale.csv": b"\0", "a.pdf": b"\0"}),
    "a.tar.xz": lzma.compress(tarred({"./x/vale.csv.bz2": bz2.compress(CSV)})),
    "a.tar": tarred({"b.zip": zipped({"vale.xlsx": written(FRAME.to_excel, index=False)})}),
    "vale.json": FRAME.to_json(orient="records", indent=1).encode(),
    "vale.jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    "vale_2020.json": FRAME.to_json().encode(),
    "vale-2020.json": FRAME.to_json(orient="table").encode(),
    "vale.parquet": written(pl.read_csv(CSV, try_parse_dates=True).write_parquet),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_container_gives_the_plain_files_matches(save, contents, tmp_path, name):
    path = save(name, FORMS[name])
    in_folder = load(tmp_path)
    assert contents(load(path)) == contents(in_folder) == contents(load(save("vale.csv", CSV)))
    assert in_folder.notices == ()


def test_polars_frames_give_the_plain_files_matches(save, contents):
    frame = pl.read_csv(CSV, try_parse_dates=True)
    for given_as in (frame, frame.lazy(), [frame], frame.cast({"odds_home": pl.Float32})):
        assert contents(load(given_as)) == contents(load(save("matches.csv", CSV)))


def test_a_list_of_records_is_json_in_its_cell():
    nested = [{"1": 2.1, "by": "Bücher"}] * 1000
    content = json.dumps([{"a": 1, "b": nested}, {"c": None, "a": 2.5}]).encode()
    (table,) = parse_tables(content, "a.json", lambda header: [])
    assert table.header == ["a", "b", "c"]
    assert json.loads(table.text(0, 1)) == nested
    assert [table.text(1, column) for column in range(3)] == ["2.5", "", ""]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv.gz", gzip.compress(CSV)[:-20], "a.csv.gz is a damaged"),
        ("a.zip", zipped({"a.csv": CSV})[:-30], "a.zip is a damaged"),
        ("a.zip", zipped({"a.pdf": CSV}), "no data files"),
        ("a.json", b'[{"date": 1},\n{"date"', "line 2 is not JSON"),
        ("a.json", b'{"a":' * 100_000, "too deep"),
        ("a.parquet", b"PAR1" + bytes(50), "damaged Parquet"),
        ("a.csv", CSV.partition(b"\n")[2], "seems to have no header: line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(save, name, content, message):
    with pytest.raises(BacktestError, match=message):
        load(save(name, content))


def test_an_archive_past_a_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_FILES", 3)
    monkeypatch.setattr(unpacking, "MOST_UNPACKED_BYTES", 2**20)
    many, large = {f"{n}.csv": CSV for n in range(4)}, {"a.csv": CSV + b"\n" * 2**20}
    deep = CSV
    for _ in range(5):
        deep = gzip.compress(deep)
    for content, message in (
        (zipped(many), "over 3 files"),
        (tarred(many), "over 3 files"),
        (zipped(large), "unpacks to over 1 MB"),
        (gzip.compress(tarred(large)), "unpacks to over 1 MB"),
        (bz2.compress(large["a.csv"]), "unpacks to over 1 MB"),
        (deep, "4 layers deep"),
    ):
        with pytest.raises(BacktestError, match=message):
            load(save("a.zip", content))


@given(
    files=st.dictionaries(st.text("abc", min_size=1), st.text("xy\n").map(str.encode), min_size=1),
    pack=st.sampled_from([zipped, tarred]),
    squeeze=st.sampled_from([bytes, gzip.compress, bz2.compress]),
)
def test_members_come_out_as_they_went_in(save, files, pack, squeeze):
    packed = squeeze(pack({f"{name}.txt": squeeze(text) for name, text in files.items()}))
    found = unpacking.members(File(save("a.bin", packed), "a"))
    assert {member.path.stem: member.read() for member in found} == files


def test_a_stray_cell_far_down_a_sheet_costs_no_memory(tmp_path):
    book = openpyxl.Workbook()
    for line in CSV.decode().splitlines():
        book.active.append(line.split(","))
    book.active["CQ200000"] = "x"
    book.save(tmp_path / "a.xlsx")
    tracemalloc.start()
    matches = load(tmp_path / "a.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(matches), matches.notices) == (3, ())
    assert peak < 50 * 2**20


def test_a_sheets_error_cell_is_empty(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["date", "home", "away", "home_goals", "away_goals"])
    book.active.append(["2020-09-05", "A", "B", 1, 0])
    book.active.append(["2020-09-12", "B", "A", "#VALUE!", "#VALUE!"])
    book.save(tmp_path / "a.xlsx")
    assert load(tmp_path / "a.xlsx").played.tolist() == [True, False]
