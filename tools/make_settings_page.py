"""Rebuild the manual's settings page: `uv run python -m tools.make_settings_page`."""

from pathlib import Path

from workbench.methods import METHODS

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "settings.md"


def value_text(value):
    if isinstance(value, bool):
        return "on" if value else "off"
    return value or "none" if isinstance(value, str) else f"{value:.10g}"


def row(field):
    flag = "--" + field.name.replace("_", "-")
    if field.choices:
        values = ", ".join(f"`{value_text(choice)}`" for choice in field.choices)
    elif field.is_text:
        values = "a folder" if field.is_folder else "a name"
    elif isinstance(field.default, bool):
        values = f"off with `--no{flag[1:]}`"
    else:
        values = f"{field.low:.10g} to {field.words(field.high)}"
    return f"| {field.label} | `{flag}` | {value_text(field.default)} | {values} | {field.help} |"


def page():
    lines = ["# Settings", "", "Each method's settings, with their flags for `workbench run`."]
    for method in METHODS:
        lines += ["", f"## {method.name}: {method.job} ({method.algorithm})", "", method.summary]
        if fields := method.parameters.fields():
            lines += [
                "",
                "| setting | flag | default | values | meaning |",
                "|---|---|---|---|---|",
            ]
            lines += map(row, fields)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
