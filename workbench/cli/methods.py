"""List the methods."""

import argparse

from workbench.methods import METHODS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`workbench run METHOD --help` gives a method's settings."


def execute(_: argparse.Namespace) -> int:
    width = max(len(method.name) for method in METHODS)
    for method in METHODS:
        print(f"{method.name:{width}}  {method.job} ({method.algorithm}). {method.summary}")
    return 0
