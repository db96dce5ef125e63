"""List, save or delete learned sounds, for use with --sound."""

import argparse
from pathlib import Path

from workbench.cli.export import current_version
from workbench.core.errors import WorkbenchError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="print their names (the default)")
    save = actions.add_parser("save", help="keep a source of a session's current run")
    save.add_argument("name", metavar="NAME")
    save.add_argument("session", type=Path, metavar="SESSION")
    save.add_argument(
        "--source", help="the source's name (default NAME, or the only one that has one)"
    )
    save.add_argument("--overwrite", action="store_true", help="replace a sound of that name")
    actions.add_parser("delete", help="remove one").add_argument("name", metavar="NAME")


def execute(options: argparse.Namespace) -> int:
    from workbench.document.io.sounds import delete_sound, sound_names

    if options.action == "save":
        _save(options)
    elif options.action == "delete":
        delete_sound(options.name)
    else:
        for name in sound_names():
            print(name)
    return 0


def _save(options: argparse.Namespace) -> None:
    from workbench.document.edits.steps import is_called
    from workbench.document.io.sounds import has_sound, save_sound, step_to_learn_from

    if has_sound(options.name) and not options.overwrite:
        raise WorkbenchError(f"The sound {options.name!r} exists. Use --overwrite to replace it.")
    _, version = current_version(options.session)
    name, tracks = options.source or options.name, version.tracks
    source = next((track for track in tracks if is_called(track, name)), None)
    if source is None and not options.source:  # there may be only one that has a sound to save
        tracks = tuple(track for track in tracks if step_to_learn_from(version, track.id)) or tracks
    if source is None and (options.source or len(tracks) != 1):
        raise WorkbenchError(
            f"{options.session.name} has no source {name!r}. Give --source and one of: "
            f"{version.track_names}."
        )
    source = source or tracks[0]
    if (step := step_to_learn_from(version, source.id)) is None:
        raise WorkbenchError(f"No step has learned spectra of {source.name} that could be saved.")
    save_sound(options.name, step, source.id)
