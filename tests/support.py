"""Small helpers that many tests share."""


class Events(list):
    """A recorder that keeps events in memory."""

    record = list.append

    async def keep_up(self):
        pass

    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]
