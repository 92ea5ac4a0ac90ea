"""What people type in a condition that Python does not read, where it can mean only one thing."""

import re

QUOTED = r""""[^"]*"|'[^']*'"""
BETWEEN = "between"  # `x between 2 and 3` becomes `x in between(2, 3)`
DIRECTION = (  # of `top 3 by lowest odds`
    r"(?:the\s+)?(?:(?P<lowest>lowest|smallest|shortest)|highest|biggest|largest|longest)\b"
)
_KEYWORDS = ("and", "or", "not", "in", "if", "by", "probability")
_OPERAND = r"[+-]?[\w.%]+(?:\([^()]*\))?"
_NUMBER = r"\d*\.?\d+%?"
_REWRITES = {
    rf"(?i)\b(?:between|in)\s+({_NUMBER})\s*(?:-|to\b)\s*({_NUMBER})": (r"between \1 and \2"),
    rf"(?i)\bbetween\s+({_OPERAND})\s+and\s+({_OPERAND})": rf"in {BETWEEN}(\1, \2)",
    r"(?i)\b(and|or|not|in)\b": lambda found: found[0].lower(),
    r"=>|≥": ">=",
    r"=<|≤": "<=",
    r"(?i)<>|≠|\bis\s+not\b(?!\s+in\b)": "!=",
    r"(?i)\bis\s+(?=(not\s+)?in\b)": "",
    r"(?i)\bis\b": "==",
    r"\s*&&?\s*": " and ",
    r"\s*\|\|?\s*": " or ",
    # Before another number, a name or a bracket, % gives a remainder.
    r"(?<![\w.])(\d*\.?\d+) ?%(?!\s*(?!(and|or|not|in)\b)[\w.(])": (
        lambda found: f"{float(found[1]) / 100:.12g}"
    ),
}
_TOKEN = re.compile(r"(\w*)\(|\)|(?<![<>=!])=(?!=)")


def straight_quotes(text: str) -> str:
    """Curly quotes as straight ones, but for an apostrophe within quoted text."""
    return re.sub(rf"({QUOTED})|[“‘](.*?)[”’](?!\w)", _straightened, text)  # noqa: RUF001


def _straightened(found: re.Match[str]) -> str:
    return found[1] or f'"{found[2]}"'


def _comparisons(text: str) -> str:
    """A lone = compares, but in a feature's brackets, where it names a setting."""
    in_call: list[bool] = []

    def rewritten(token: re.Match[str]) -> str:
        if token[0] == "=":
            return "=" if in_call[-1:] == [True] else "=="
        if token[0] != ")":
            in_call.append(token[1] not in ("", *_KEYWORDS))
        elif in_call:
            in_call.pop()
        return token[0]

    return _TOKEN.sub(rewritten, text)


def as_python(text: str) -> str:
    """Quoted text is left as it is."""
    quoted = re.findall(QUOTED, text)
    text = re.sub(QUOTED, "\0", text)
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)  # type: ignore[call-overload]
    return re.sub("\0", lambda _: quoted.pop(0), _comparisons(text))
