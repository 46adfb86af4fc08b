def texts(cell):
    return [item["text"] for item in cell["output"]]


def outcome(cell):
    """Its output, and the first line of its error last."""
    return texts(cell) + ([cell["error"].partition("\n")[0]] if cell["error"] else [])


def calls(cell):
    return [(call["tool"], call["arguments"], call["outcome"], call["result"]) for call in cell["calls"]]
