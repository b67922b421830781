"""Plans as comments, read back with GitHub's own renderer."""

import re
import subprocess
from html.parser import HTMLParser

import pytest

from harness.needs import need_tool
from harness.recorded import Recorded, idle

GITHUB_LIMIT = 65536
OWN_TAGS = {"h3", "h4", "p", "strong", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"}
AWKWARD = ["```", "~~~", "`" * 300, "a | b", "<img src=x>", "</pre></code>", "<!--", "@octocat",
           "#12", "[a](https://b.example)", "www.b.example", "# title", "&amp;", "\\", ":tada:"]


class Comment(HTMLParser):
    """GitHub makes mentions and references only in `prose`, which is all outside of code."""

    def __init__(self, markdown):
        super().__init__()
        need_tool("cmark-gfm")
        assert len(markdown.encode()) <= GITHUB_LIMIT
        self.prose, self.code, self.cells, self.tag = "", "", [], None
        extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough", "-e", "tasklist"]
        self.feed(subprocess.check_output(["cmark-gfm", "--unsafe", *extensions], input=markdown,
                                          text=True))

    def handle_starttag(self, tag, attrs):
        assert tag in OWN_TAGS
        self.tag = tag

    def handle_endtag(self, tag):
        self.tag = None

    def handle_data(self, data):
        if self.tag == "code":
            self.code += data
        else:
            self.prose += data
        if self.tag in ("td", "th"):
            self.cells.append(data)


def comment(stack, *arguments, **options):
    return Comment(stack.command("--format", "markdown", *arguments, **options).stdout)


def test_a_comment_has_the_summary_first_and_then_all_that_the_text_has(tmp_path):
    stack = Recorded(tmp_path, "changes-shop")
    assert "No changes." in comment(stack).prose
    stack.file["services"]["web"]["user"] = "app"
    stack.file["services"]["new"] = idle()
    text = stack.command()
    *changes, _, summary = text.stdout.splitlines()
    found = comment(stack, "--detailed-exitcode", status=2)
    assert found.prose.splitlines()[1] == summary + " 1 warning."
    assert found.code.endswith("\n".join(changes) + "\n")
    assert text.stderr.partition("warning: ")[2] in found.code


def test_users_text_stays_text(tmp_path):
    stack = Recorded(tmp_path, "changes-shop")
    lines = "".join(f"{text}\n  {text}\n" for text in AWKWARD)
    stack.write("site.conf", lines + "\r```\n\x1b[2J\u202e\n")
    stack.file["services"]["web"].update(labels={text: f"x\n{text}\r{text}" for text in AWKWARD})
    found = comment(stack, "--diff")
    for text in AWKWARD:
        assert f"+ {text}: x\\n{text}\\x0d{text}\n" in found.code
        assert f"+    {text}\n" in found.code and text not in found.prose
    assert "\\x1b[2J\\u202e" in found.code

    stack.file["services"]["web"]["deploy"]["replicas"] = lines
    found = comment(stack, status=1)
    assert found.prose.split() == "Plan 1 problem: nothing will be applied. Errors".split()
    assert all(f"\n      {text}\n" in found.code for text in AWKWARD)


def test_a_fence_among_unchanged_lines_does_not_end_the_block(tmp_path):
    stack = Recorded(tmp_path, "changes-shop")
    live, = (config for config in stack.snapshot["configs"] if config["Spec"]["Name"] == "s_site")
    live["Spec"]["Data"] = "YGBgCg=="
    stack.write("site.conf", "```\n@octocat\n")
    found = comment(stack, "--diff")
    assert "     ```\n+    @octocat\n" in found.code


def test_a_project_has_a_row_and_a_section_for_each_stack_that_changes(tmp_path):
    project = Recorded(tmp_path)
    project.file = None
    project.write("berth.yml", {"name": "acme", "environments": {"staging": {}},
                                "stacks": {"db": "a.yml",
                                           "shop": {"files": ["b.yml"], "after": ["db"]}}})
    project.write("a.yml", {"services": {"one": idle()}})
    project.write("b.yml", {"services": {"one": idle(), "two": idle()}})
    result = project.command("--format", "markdown", "--env", "staging")
    assert result.stdout.startswith("### Plan for `acme` in `staging`\n\n**5 to create,")
    assert "#### `shop`, after `db`\n" in result.stdout
    assert Comment(result.stdout).cells == ["stack", "create", "2", "3"]

    project.write("berth.yml", "stacks: [")
    assert "error: berth.yml:" in comment(project, status=1).code


def test_a_large_plan_loses_its_details_and_keeps_its_errors(tmp_path):
    stack = Recorded(tmp_path)
    services = {f"app{number}": idle(labels={"text": "é" * 900}) for number in range(100)}
    services["last"] = idle(image="192.0.2.1:5000/box:none")
    stack.file["services"] = services
    found = comment(stack, status=1)
    assert "the registry has no image" in found.code
    assert found.code.count("+ service ") == 101
    left_out = int(re.search(r"comment: the fields of (\d+) changes\.", found.prose)[1])
    assert left_out == 100 - found.code.count("é" * 900) > 0


@pytest.mark.parametrize("count, all_fit", [(300, True), (700, False)])
def test_errors_are_made_shorter_before_any_is_left_out(tmp_path, count, all_fit):
    stack = Recorded(tmp_path)
    stack.file["services"] = {f"app{number}": idle(init="é" * 300, user="$UNSET")
                              for number in range(count)}
    found = comment(stack, status=1)
    shown = found.code.count("error: stack.yml:")
    assert f"{count} problems" in found.prose
    if all_fit:
        assert shown == count and "more error" not in found.prose
    else:
        assert f"{count - shown} more errors, {count} warnings" in found.prose


def test_a_cluster(berth, lab):
    node = {"host": lab.host(), "role": "manager", "labels": {"owner": "@octocat"}}
    berth.write("cluster.yml", {"nodes": {"node1": node}})
    found = Comment(berth.run("cluster", "plan", "--format", "markdown").stdout)
    assert "1 to update" in found.prose
    assert "~ node    node1" in found.code and "@octocat" in found.code


def test_a_cluster_that_cannot_be_planned_gives_a_comment(berth):
    berth.write("cluster.yml", "nodes:\n  a: {host: 'unix:///nowhere/a.sock', role: manager}\n")
    found = Comment(berth.run("cluster", "plan", "--format", "markdown", status=1).stdout)
    assert found.prose.startswith("Plan for the cluster") and "nowhere/a.sock" in found.code


def test_the_other_formats(tmp_path):
    stack = Recorded(tmp_path, "changes-shop")
    assert stack.command("--format", "json").stdout == stack.command("--json").stdout
    assert stack.command("--format", "text").stdout == stack.command().stdout
    assert "do not go together" in stack.command("--format", "markdown", "--json", status=1).stderr
