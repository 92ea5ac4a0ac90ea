"""Quotes that are put together when first read, as a run uses only a few of the sources."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from backtester.market.quotes import QuoteKey, Quotes


class LazyQuotes(Mapping[QuoteKey, Quotes]):
    def __init__(self, keys: Iterable[QuoteKey], make: Callable[[QuoteKey], Quotes]) -> None:
        self._made: dict[QuoteKey, Quotes | None] = dict.fromkeys(keys)
        self._make = make

    def __getitem__(self, key: QuoteKey) -> Quotes:
        quotes = self._made[key] = self._made[key] or self._make(QuoteKey(*key))
        return quotes

    def __contains__(self, key: object) -> bool:
        return key in self._made

    def __iter__(self) -> Iterator[QuoteKey]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)
