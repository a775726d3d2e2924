from pathlib import Path

import pytest

from ifreward import InputError, Judge


def saved(text, path=Path("judges/judge.toml")):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        'spec = "a/b"\nprotocol = "score"\nscale = [1, 5]\nmax_tokens = 9',
        '\ufeff[judge]\r\nModel = "a/b"\r\nprotocol = "Score"\r\nscale = "1-5"\r\nmax-tokens = "9"\r\n',
    ],
)
def test_a_file_is_the_same_as_options(text):
    assert Judge(saved(text)) == Judge("a/b", protocol="score", scale=(1, 5), max_tokens=9)


def test_typed_options_win_and_the_others_stay(cli):
    path = saved('spec = "baseline:random"\nprotocol = "pairwise"\nboth_orders = true\nrepeats = 3')
    judge = cli("eval", "--judge", path, "--repeats", 1, "--limit", 1, "--json").json["judge"]
    assert (judge["protocol"], judge["both_orders"], judge["repeats"]) == ("pairwise", True, 1)


def test_paths_start_at_the_file():
    function = saved("", Path("judges/f.py"))
    judge = Judge(saved('spec = "py:f.py:score"\nprompt = "p.jinja"'))
    assert (judge.spec, Path(judge.prompt)) == (f"py:{function}:score", Path("judges/p.jinja"))
    assert Judge(saved('spec = "a/b"\nprompt = "Paper"')).prompt == "Paper"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("temprature = 0", "line 2: .*Did you mean temperature"),
        ("repeats = 0", "line 2: repeats"),
        ("temperature = nan", "line 2: temperature"),
        ('scale = "5-1"', "line 2: scale"),
        ('model = "c/d"', "line 2: spec is given twice"),
        ('api_key = "hunter2"', "line 2: .*api_key_env"),
        ("protocol = score", "not valid TOML.*line 2"),
        ('prompt = """Judge this:\n{{ response }}"""', "line 2: prompt: .*path"),
        pytest.param("params = " + "[" * 50_000, "nested too deeply", id="deep"),
    ],
)
def test_a_fault_names_its_line(line, message):
    with pytest.raises(InputError, match=rf"judge\.toml.*{message}") as caught:
        Judge(saved(f'spec = "a/b"\n{line}'))
    assert "hunter2" not in str(caught.value)


def test_a_file_must_name_its_judge():
    with pytest.raises(InputError, match="does not name its judge"):
        Judge(saved("repeats = 2"))
