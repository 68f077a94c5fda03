"""A slow cache that is plainly right."""

from collections import OrderedDict, defaultdict


class PlainCache:
    """It follows the `MemoryLevel` protocol. `set_of` gives a line's set."""

    def __init__(self, ways, set_of, policy="lru"):
        self._ways, self._set_of, self._policy = ways, set_of, policy
        self._sets = defaultdict(OrderedDict)  # line -> is dirty, the next victim first

    def access(self, lines, writes):
        hits, evicted = [], []
        for line, write in zip(map(int, lines), map(bool, writes), strict=True):
            held = self._sets[self._set_of(line)]
            hits.append(line in held)
            held[line] = held.get(line, False) or write
            if self._policy == "lru":
                held.move_to_end(line)
            if len(held) > self._ways:
                victim, is_dirty = held.popitem(last=False)
                evicted += [victim] * is_dirty
        return hits, evicted

    def flush(self):
        dirty = [line for held in self._sets.values() for line, is_dirty in held.items() if is_dirty]
        for line in dirty:
            self._sets[self._set_of(line)][line] = False
        return sorted(dirty)
