import random

from inspector.script.assist.formatting import format_script, is_cramped

ONE_LINE = 'const r=await tools.exec_command({cmd:"ls  -l; echo 😀",n:1});if(r?.output){text(`a ${r.output}  b`)}'


def test_a_one_line_script_gets_a_statement_a_line():
    assert is_cramped(ONE_LINE)
    assert format_script(ONE_LINE).text.splitlines() == [
        "const r = await tools.exec_command({",
        '  cmd: "ls  -l; echo 😀",',
        "  n: 1",
        "});",
        "if (r?.output) {",
        "  text(`a ${r.output}  b`)",
        "}",
    ]


def test_a_tidy_script_is_left_alone():
    assert not is_cramped("const a = 1;\ntext(a);\n")
    assert not is_cramped("text(1);")


def test_every_character_is_found_again_even_in_broken_code():
    chance = random.Random(3)
    pieces = [*ONE_LINE.replace("(", "( ").split(" "), "\n", "//c\n", "/a b/", "%20", "'", "}", "/* x\n y */"]
    for _ in range(150):
        source = " ".join(chance.choices(pieces, k=chance.randrange(12)))
        formatted = format_script(source)
        places = [formatted.index_in_text(index) for index, char in enumerate(source) if not char.isspace()]
        assert "".join(formatted.text[place] for place in places) == "".join(source.split())
        assert places == sorted(set(places))
