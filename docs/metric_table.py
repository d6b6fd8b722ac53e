"""Writes metrics.md from the registry."""

from pathlib import Path

from howfar.measures import catalogue

INTRODUCTION = """# Metrics

<!-- Made by `make docs` from the metrics' docstrings. -->

Use a name in any letter case, `hf.metric(name, **parameters)`, or the class. Unless a row gives
both, a distance `d` has the similarity `1 / (1 + d)`, and a similarity `s` has the distance
`1 - s`.
"""


def page() -> str:
    entries = [catalogue.entry(name) for name in catalogue.metrics()]
    lines = [INTRODUCTION]
    for kind in dict.fromkeys(entry.compares for entry in entries):
        lines += [
            f"## {kind.capitalize()}\n",
            "| Name | Class | Definition | Rules |",
            "|---|---|---|---|",
        ]
        for entry in entries:
            if entry.compares == kind:
                names = ", ".join(f"`{name}`" for name in [entry.name, *entry.aliases])
                cells = (
                    names,
                    f"`{entry.class_name}({', '.join(entry.parameters)})`",
                    entry.definition,
                    entry.rules,
                )
                lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("metrics.md").write_text(page(), "utf-8")
