import base64
import json
import random
import re
import string
from urllib.parse import quote

import pytest

from inspector.analysis.secrets.detector import find_secrets
from inspector.analysis.secrets.spellings import secrets_in
from inspector.database.format import zstd
from inspector.exporters.masking import SecretMasker
from inspector.timeline.truncation import fit_output
from inspector.timeline.values import Item
from tests.exporters.secret_forms import FORMS, ORDINARY
from tests.reviewing import Sitting
from tests.rollouts import Rollout
from tests.support import import_here

_seeded = random.Random(7)


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(_seeded.choices(letters, k=length - 1)) + "7"


SECRETS = [
    ("{}", "ghp_" + noise(36)),
    ("{}", "github_pat_" + noise(22) + "_" + noise(59)),
    ("id {}.", "AKIA" + noise(16, string.ascii_uppercase)),
    ("line\n{}\n", "sk-proj-" + noise(60)),
    ("{}", "sk-ant-api03-" + noise(90)),
    ("{}", "xoxb-1234567890-1234567890-" + noise(24)),
    ("{}", "sk_live_" + noise(40)),
    ("?key={}&x=1", "AIza" + noise(35)),
    ("{}", f"eyJ{noise(30)}.eyJ{noise(50)}.{noise(43)}"),
    ("https://hooks.slack.com/services/T01/B02/{}", noise(24)),
    ("postgres://app:{}@db.example/app", "pw%40rd"),
    ('curl -H "Authorization: Bearer {}"', noise(30)),
    ("Authorization: Basic {}", noise(22) + "=="),
    ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
    ("export DB_PASSWORD={}", "opensesame"),
    ('{{"password": "{}"}}', "correct-horse"),
    ("const apiKey = '{}';", noise(32)),
    ("login --token {} --verbose", noise(12)),
    ("client_secret: {}", noise(24)),
]
HARMLESS = [
    "max_output_tokens: 12000, token_count: 12345678",
    "const token = process.env.GITHUB_TOKEN; password: string; secret = load_secret2(name)",
    "GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} API_KEY=$OTHER_KEY1 TOKEN=<your-token-1>",
    'token: "GITHUB_TOKEN", password: "password", secret: "********"',
    "postgres://postgres:postgres@localhost, task-0123456789abcdef0123456789, Bearer authentication",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b, the token 12345abcde is read",
    "data:image/png;base64," + "/AKIAAAAAAAAAAAAAAAAA/" * 500,
]


def nested(text, depth):
    return nested(json.dumps({"text": text}), depth - 1) if depth else text


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_each_kind_is_masked_at_any_depth_of_json(depth):
    for place, secret in SECRETS:
        masker = SecretMasker([nested(place.format(secret), depth)])
        assert masker.count == 1, place
        placeholder = "MASKED_1_".ljust(len(secret), "x")[: max(len(secret), 8)]
        assert masker.masked(nested(place.format(secret), depth)) == nested(place.format(placeholder), depth)
        assert SecretMasker([place.format(placeholder)]).count == 0, place


def test_what_only_looks_like_one_stays():
    assert [text for text in HARMLESS if SecretMasker([text, json.dumps(text)]).count] == []


def test_the_same_value_has_the_same_placeholder_also_without_its_name():
    texts = ["bare hunter2-abc", "PASSWORD=hunter2-abc TOKEN=another-1234 MASKED_4", "another-1234 hunter2-abc"]
    masker = SecretMasker(texts)
    assert masker.count == 2
    assert masker.masked(texts)[::2] == ["bare MASKED_5_xx", "MASKED_6_xxx MASKED_5_xx"]


def test_other_spellings():
    secret = "p@ss/w0rd+" + noise(12)
    masker = SecretMasker([f'password = "{secret}"'])
    for before in ("", "u:", "user"):
        encoded = base64.b64encode(f"{before}{secret}!".encode()).decode()
        assert secret[3:12].encode() not in base64.urlsafe_b64decode(masker.masked(encoded))
    for spelt in (quote(secret, ""), secret.upper(), secret.encode().hex(), secret.replace("/", "\\/")):
        assert masker.masked(spelt).rstrip("x") == "MASKED_1_"


def test_a_private_key_is_one_secret():
    lines = [noise(64), noise(64), noise(10) + "=="]
    key = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----"])
    masker = SecretMasker([json.dumps(key), key])
    assert masker.count == 1
    assert [line for line in lines if line in masker.masked(key + json.dumps(key))] == []


def test_a_secret_that_was_cut_leaves_no_part():
    secret = "ghp_" + noise(36)
    masker = SecretMasker([secret])
    for padding in range(10, 30):
        text = f"{'.' * padding}{secret} {'-' * 200} {secret}{'.' * padding}"
        cut = fit_output([Item("text", text)], 20).items[0].value
        for piece in (cut, secret[:padding], secret[padding:] + " and on"):
            assert not any(secret[at : at + 8] in masker.masked(piece) for at in range(len(secret) - 7))


def test_json_stays_json():
    text = json.dumps({"password": "12345678", "port": 12345678})
    assert json.loads(SecretMasker([text]).masked(text)) == {"password": "MASKED_1", "port": 12345678}


def in_script(text):
    literal = text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
    return f"await tools.exec_command({{cmd: '{literal}'}});"


WRAPPINGS = {"plain": str, "json": lambda text: nested(text, 1), "deep": lambda text: nested(text, 3), "js": in_script}


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_the_whole_value_goes_and_nothing_else(wrap):
    for form in FORMS:
        text = wrap(re.sub("[«»]", "", form))
        masked = SecretMasker([text]).masked(text)
        assert re.sub(r"MASKED_\d+(_x*)?", "@@", masked) == wrap(re.sub("«.*?»", "@@", form))


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_code_and_prose_stay(wrap):
    assert [text for text in ORDINARY if find_secrets(wrap(text))] == []


def test_spans_are_of_the_text_as_it_is_spelt():
    text = json.dumps("\x1b[31mDB_PASS\x1b[0m='a\"b c&d'\nghp_" + "a1" * 18)
    named, token = find_secrets(text)
    assert (named.rule, text[slice(*named.spans[0])]) == ("name", 'a\\"b c&d')
    assert (token.rule, text[slice(*token.spans[0])]) == ("format", "ghp_" + "a1" * 18)
    assert next(secrets_in(text)) == ('a"b c&d',)


@pytest.mark.parametrize("form", ["API_TOKEN={}", 'secret: "{}"'])
def test_a_very_long_value_goes_whole(form):
    text = form.format(noise(20_000))
    assert SecretMasker([text]).masked(text) == form.format("MASKED_1_".ljust(20_000, "x"))


def test_secrets_that_overlap_both_go():
    masker = SecretMasker(["A_TOKEN=abc123-def456 B_TOKEN=def456-ghi789"])
    assert masker.masked("abc123-def456-ghi789") == "MASKED_1_xxxxxxxxxxx"


def test_a_short_secret_goes_only_where_it_is_recognised():
    texts = ["mysql -padmin app", "the admin page"]
    assert SecretMasker(texts).masked(texts) == ["mysql -pMASKED_1 app", "the admin page"]


def test_a_word_of_a_passphrase_goes_only_beside_a_cut():
    masker = SecretMasker(['PASSWORD="elephants like mountains"'])
    texts = ["mountains of elephants", "…mountains of elephants…"]
    assert masker.masked(texts) == [texts[0], "…MASKED_1_ of MASKED_1_…"]


def test_a_number_stays_a_number():
    text = '{"password":48151623,"port":1}'
    assert json.loads(SecretMasker([text]).masked(text)) == {"password": 99999901, "port": 1}


@pytest.mark.slow
async def test_an_export_with_every_form_in_scripts_and_results_replays(bench, elsewhere, export):
    texts = [re.sub("[«»]", "", form) for form in FORMS]
    scripts = (
        " ".join(map(in_script, texts)),
        'for (const one of await tools.read({name: "all"})) { text(one); await tools.mcp__s__send({one}); }',
        "await tools.mcp__s__send({password: 48151623}); text({password: 48151623})",
    )
    path = await export((await Sitting.begin(bench, {"all": texts}, *scripts)).session)
    written = zstd.decompress(path.read_bytes()).decode()
    secrets = ["48151623", *re.findall("«(.*?)»", "\n".join(FORMS))]
    assert [secret for secret in secrets if secret in written] == []
    [copy] = import_here(elsewhere.database, path).sessions
    assert [cell["replay"] for cell in await elsewhere.replayed(copy)] == ["same"] * 3


async def test_a_rollout_replays_though_a_secret_had_escapes(bench, elsewhere, export, tmp_path):
    rollout = Rollout(tmp_path, paginated=True)
    login = {"password": 'a "quoted" pw'}
    cell = rollout.exec(f"await tools.mcp__db__login({json.dumps(login)}); text(await tools.mcp__db__ping({{}}))")
    rollout.mcp("db", "login", login, {"content": []})
    rollout.mcp("db", "ping", {}, {"content": []})
    cell.complete('{"content":[]}')
    [session] = import_here(bench.database, rollout.write()).sessions
    [copy] = import_here(elsewhere.database, await export(session)).sessions
    assert export.last.secrets == 1
    assert [cell["replay"] for cell in await elsewhere.replayed(copy)] == ["same"]
