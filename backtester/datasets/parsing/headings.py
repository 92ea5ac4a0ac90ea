"""Headings, without the differences in spelling that mean nothing."""

import re
from functools import lru_cache
from unicodedata import normalize


@lru_cache(2**12)
def squash(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[^\w<>]|_", "", normalize("NFKC", name).casefold())


@lru_cache(2**12)
def squash_words(name: str) -> str:
    """Like `squash`, but numbers keep signs and points: `AH Home -0_5` is `ahhome-0.5`."""
    text = normalize("NFKC", name).casefold().replace("−", "-")
    text = re.sub(r"(?<=\d)[.,_:\- ](?=\d)", ".", text)
    return re.sub(r"(?![+-]\d|(?<=\d)\.\d)[^\w<>]|_", "", text)
