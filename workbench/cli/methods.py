"""List the methods, with those of plug-ins."""

import argparse
from importlib.resources import files

from workbench.cli.output import report_notices
from workbench.core.errors import explained
from workbench.document.plug_ins.finding import plug_in_folder
from workbench.methods import METHODS

_EXAMPLE = "textbook_nmf.py"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`workbench run METHOD --help` gives a method's settings."
    parser.add_argument("--folder", action="store_true", help="print the plug-in folder instead")
    parser.add_argument(
        "--add-example", action="store_true", help="copy an example into the plug-in folder"
    )


def execute(options: argparse.Namespace) -> int:
    from workbench.document.plug_ins.methods import plug_in_methods

    if options.add_example:
        path = plug_in_folder() / _EXAMPLE
        with explained(f"Cannot create {path}"), path.open("xb") as file:
            file.write((files("workbench.resources") / "plug_ins" / _EXAMPLE).read_bytes())
        print(path)
    elif options.folder:
        print(plug_in_folder())
    else:
        plug_ins, notices = plug_in_methods()
        width = max(len(method.name) for method in (*METHODS, *plug_ins))
        for method in (*METHODS, *plug_ins):
            kind = "plug-in" if method.plug_in else method.algorithm
            print(f"{method.name:{width}}  {method.job} ({kind}). {method.summary}")
        report_notices(notices)
    return 0
