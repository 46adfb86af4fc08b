import pytest

from inspector.script.pragma import Pragma, PragmaError, code_of, read_pragma


def test_the_line_is_read_and_removed():
    source = '\u00a0// @exec: {"yield_time_ms": 5, "max_output_tokens": null}\r\ntext(1)'
    assert (read_pragma(source), code_of(source)) == (Pragma(yield_time_ms=5), "text(1)")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ("[" * 100_000, "valid JSON"),
        ('{"yield_time_ms": ' + "9" * 5000 + "}", "valid JSON"),
        ('{"yield_time_ms": true}', "whole number"),
        ('{"' + "k" * 100_000 + '": 1}', "takes only"),
    ],
    ids=["deep", "long number", "boolean", "long key"],
)
def test_a_bad_line_is_refused_in_few_words(fields, reason):
    with pytest.raises(PragmaError, match=reason) as refused:
        read_pragma(f"// @exec: {fields}\ntext(1)")
    assert len(str(refused.value)) < 400
