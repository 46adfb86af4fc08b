"""Searches a text for many words at once, in a time that does not grow with their number."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator


class WordSearch:
    """An index of words by their first `prefix` characters. Shorter words are left out."""

    def __init__(self, words: Iterable[str], prefix: int) -> None:
        self._prefix = prefix
        self._words = {word for word in words if len(word) >= prefix}
        self._sorted = sorted(self._words)
        self._longest = max(map(len, self._words), default=0)
        lengths = defaultdict(set)
        for word in self._words:
            lengths[word[:prefix]].add(len(word))
        self._lengths = {start: sorted(some, reverse=True) for start, some in lengths.items()}
        # Skips quickly to the places where a word could start.
        columns = ["".join(set(column)) for column in zip(*lengths, strict=True)]
        classes = [f"[{re.escape(column)}]" for column in columns] or ["(?!)"]
        self._possible_start = re.compile(f"{classes[0]}(?={''.join(classes[1:])})")

    def whole_words(self, text: str) -> Iterator[tuple[int, str]]:
        """The longest word at each position that has one."""
        for possible in self._possible_start.finditer(text):
            start = possible.start()
            for length in self._lengths.get(text[start : start + self._prefix], ()):
                word = text[start : start + length]
                if word in self._words:
                    yield start, word
                    break

    def word_cut_short(self, text: str) -> tuple[int, str] | None:
        """A word whose beginning is the end of the text, and the length of that beginning."""
        for possible in self._possible_start.finditer(text, max(len(text) - self._longest, 0)):
            ending = text[possible.start() :]
            index = bisect_left(self._sorted, ending)
            if index < len(self._sorted) and self._sorted[index].startswith(ending):
                return len(ending), self._sorted[index]
        return None
