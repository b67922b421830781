"""The template language, and where its variables come from."""

import json
from pathlib import Path

import pytest
import yaml

TABLE = yaml.safe_load((Path(__file__).parents[1] / "templates" / "table.yml").read_bytes())


def render_rows(berth, rows, **options):
    berth.write("variables.json", json.dumps(TABLE["variables"]))
    for number, row in enumerate(rows):
        berth.write(f"src/{number}", row["template"])
    return berth.run("render", "src", "out", "--var-file", "variables.json", **options)


def render(berth, template, *arguments, **options):
    """The output, or None, and the messages."""
    berth.write("src/t", template)
    result = berth.run("render", "src", "out", *arguments, **{"status": None, **options})
    output = berth.directory / "out/t"
    return output.read_bytes().decode() if result.returncode == 0 else None, result.stderr


def test_templates_give_the_bytes_that_opentofu_gives(berth):
    rows = TABLE["rendered"]
    assert len(rows) >= 100
    render_rows(berth, rows)
    outputs = [(berth.directory / f"out/{n}").read_bytes().decode() for n in range(len(rows))]
    assert [(row, out) for row, out in zip(rows, outputs) if out != row["output"]] == []


def test_each_faulty_template_is_named_with_its_place_and_nothing_is_written(berth):
    berth.write("src/sound", "text")
    lines = render_rows(berth, TABLE["refused"], status=1).stderr.splitlines()
    errors = dict(line.removeprefix("src/").split(":", 1) for line in lines)
    assert [(row, errors.get(str(number))) for number, row in enumerate(TABLE["refused"])
            if not errors.get(str(number), "").startswith(row["error"])] == []
    assert not (berth.directory / "out").exists()


@pytest.mark.parametrize("expression", [
    "p + 1", "!p", "{a = 1}[p]", "lookup({}, p)", "jsondecode(p)", "base64decode(p)",
    'regex("(${p}", "")', 'format("${p}%y", 1)', "cidrhost(p, 1)", "parseint(p, 2)",
    "{for x in [p, p] : x => 1}",
])
def test_no_message_quotes_a_value(berth, expression):
    output, messages = render(berth, "${" + expression + "}", "--var", "p=hunter2")
    assert output is None and "src/t:1:" in messages and "hunter2" not in messages


def test_the_last_to_give_a_variable_wins_and_the_command_line_comes_last(berth):
    berth.write("a.yml", "a: 1\nb: {x: 1}\nc: 1\n")
    arguments = ("--var", "c=x=y,z", "--var-file", "a.yml", "--var-file", "-", "--var", "d=")
    assert render(berth, "${jsonencode([a, b, c, d])}", *arguments, stdin='{"b": {"y": 2}}') == (
        '[1,{"y":2},"x=y,z",""]', "")


@pytest.mark.parametrize("name, text", [
    ("v.json", '{\n\t"a": ["\\u00e9\\ud83d\\ude42", 0.1, null, "no"]\n}\n'),
    ("v.yml", "---\n# note\nbase: &b\n  a:\n  - é🙂\n  - 0.1\n  - ~\n  - no\n<<: *b\n"),
], ids=["json", "yaml"])
@pytest.mark.parametrize("encoding, line_end", [
    ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_variable_files_as_editors_save_them(berth, name, text, encoding, line_end):
    berth.write(name, text.replace("\n", line_end).encode(encoding))
    assert render(berth, "${jsonencode(a)}", "--var-file", name) == ('["é🙂",0.1,null,"no"]', "")


@pytest.mark.parametrize("name, text, message", [
    ("v.json", '{\n "a": hunter2}', "v.json:2:12: error: invalid JSON: a word other than"),
    ("v.json", '{"a": 1 "hunter2"}', "v.json:1:17: error: invalid JSON: '}' expected"),
    ("v.json", '{"a": 1,\n}', "v.json:2:1: error: invalid JSON: remove the comma"),
    ("v.json", '{"a": 1 // note\n}', "v.json:1:9: error: invalid JSON: JSON has no comments"),
    ("v.json", "```json\n{}\n```", "remove the Markdown fence"),
    ("v.json", '{"a": "\\u0000x"}', "cannot hold a NUL"),
    ("v.json", "\n", "the file is empty"),
    ("v.json", '["hunter2"]', "v.json:1:1: error: variables are a mapping"),
    ("v.tfvars", 'a = "hunter2"', "v.tfvars:1:1: error: variables are a mapping"),
    ("v.yml", "a: 1\na: hunter2", 'v.yml:2:1: error: "a" is given twice'),
    ("v.yml", "a: !hunter2 x", "v.yml:1:4: error: unknown tag"),
    ("v.yml", "a: *hunter2", "v.yml:1:4: error: no anchor"),
])
def test_faulty_variable_files(berth, name, text, message):
    berth.write(name, text)
    output, messages = render(berth, "text", "--var-file", name)
    assert output is None and message in messages and "hunter" not in messages


def test_a_faulty_assignment_is_not_repeated(berth):
    output, messages = render(berth, "text", "--var", "a=1", "--var", "hunter2")
    assert output is None and "--var number 2" in messages and "hunter2" not in messages


def test_a_number_that_loses_its_spelling_is_pointed_out(berth):
    berth.write("v.yml", "a: 1.10\nb: '1.10'\nc: 1.1\n")
    output, messages = render(berth, "${a} ${b} ${c}", "--var-file", "v.yml")
    assert output == "1.1 1.10 1.1"
    assert messages.startswith("v.yml:1:4: warning") and messages.count("\n") == 1
