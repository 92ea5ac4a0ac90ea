import numpy as np
import pytest


@pytest.fixture
def write(tmp_path):
    """Write a file from lines of text, and give its path."""

    def write(*lines, name="matches.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def contents():
    """Everything in a set of matches, in a form that can be compared."""

    def contents(matches):
        arrays = dict(matches.table.columns)
        for key, quotes in matches.quotes.items():
            arrays |= {(key, name): values for name, values in vars(quotes).items()}
        found = {name: str(np.asarray(values).tolist()) for name, values in arrays.items()}
        return found | {"leagues": matches.leagues, "teams": matches.teams}

    return contents
