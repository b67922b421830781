"""opentofu.py TOFU: checks that the real templatefile() does what the table of templates says."""

import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

TABLE = Path(__file__).parent / "templates" / "table.yml"

# In base64, no quoting comes between a template's bytes and us.
QUERY = ('base64encode(jsonencode([for name in sort(fileset(".", "*.tftpl")) : '
         'try(base64encode(templatefile(name, jsondecode(file("variables.json")))), null)]))')


def render(tofu, variables, templates):
    """What each template gives, or None where it is refused."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "variables.json").write_text(json.dumps(variables))
        for number, template in enumerate(templates):
            Path(directory, f"{number:06}.tftpl").write_bytes(template.encode())
        answer = subprocess.run(
            [os.path.abspath(tofu), "console"], input=QUERY, cwd=directory, check=True, text=True,
            stdout=subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": directory, "CHECKPOINT_DISABLE": "1"})
    outputs = json.loads(base64.b64decode(json.loads(answer.stdout)))
    assert len(outputs) == len(templates)
    return [output and base64.b64decode(output).decode() for output in outputs]


def main(tofu):
    table = yaml.safe_load(TABLE.read_bytes())
    rows = table["rendered"] + table["refused"]
    outputs = render(tofu, table["variables"], [row["template"] for row in rows])
    wrong = [(row, output) for row, output in zip(rows, outputs) if output != row.get("output")]
    for row, output in wrong:
        print(f"{row['template']!r}\n  table:    {row.get('output')!r}\n  OpenTofu: {output!r}")
    print(f"OpenTofu agrees on {len(rows) - len(wrong)} of {len(rows)} templates "
          f"({len(table['rendered'])} rendered, {len(table['refused'])} refused).")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
