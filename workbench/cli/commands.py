"""List, add or delete the outside separators that `workbench run command` can run."""

import argparse

from workbench.core.errors import WorkbenchError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="print their names and command lines (the default)")
    add = actions.add_parser(
        "add",
        help="keep a command line under a name",
        usage="workbench commands add [--overwrite] NAME PROGRAM ARGUMENT...",
    )
    add.add_argument("--overwrite", action="store_true", help="replace a command of that name")
    add.add_argument("name", metavar="NAME")
    add.add_argument(
        "words",
        nargs=argparse.REMAINDER,
        metavar="PROGRAM ARGUMENT...",
        help="with {input} for the audio file, and {output} for the folder of its stems",
    )
    actions.add_parser("delete", help="remove one").add_argument("name", metavar="NAME")


def execute(options: argparse.Namespace) -> int:
    from workbench.document.outside import commands

    if options.action == "add":
        name, words = options.name, options.words
        if words[:1] == ["--overwrite"]:
            options.overwrite, words = True, words[1:]
        if commands.saved_name(name) and not options.overwrite:
            raise WorkbenchError(f"The command {name!r} exists. Use --overwrite to replace it.")
        words = words[1:] if words[:1] == ["--"] else words
        commands.save_command(name, commands.split(words[0]) if len(words) == 1 else words)
    elif options.action == "delete":
        commands.delete_command(options.name)
    else:
        for name, words in commands.saved_commands().items():
            print(f"{name}: {commands.joined(words)}")
    return 0
