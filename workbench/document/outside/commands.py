"""The user's named commands. They are kept in the settings folder, and never in a session."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from workbench.audio.folders import data_folder
from workbench.core.errors import WorkbenchError, explained
from workbench.document.io.files import check_format, replacing
from workbench.document.source_names import name_key
from workbench.methods.external.commands import DEMUCS

INPUT, OUTPUT = "{input}", "{output}"
EXAMPLE = f"my-separator {INPUT} --out {OUTPUT}"
_FORMAT, _VERSION = "separation-workbench commands", 1
_LONGEST_NAME = 60
_SHELL_OPERATORS = {"|", "||", "&", "&&", ">", ">>", "<", "2>", "2>&1"}
_DEMUCS_COMMAND = ["demucs", INPUT, "--out", OUTPUT]  # unless the user has one of that name
# Demucs 4.1 imports numpy without declaring it.
_INSTALL_DEMUCS = "tool", "install", "demucs", "--with", "numpy"


def saved_commands() -> dict[str, list[str]]:
    """Each one's program and arguments, by its name."""
    path = _path()
    if not path.exists():
        return {}
    try:
        with explained(f"Cannot read {path}"):
            content = json.loads(path.read_bytes())
        check_format(content, path, _FORMAT, _VERSION)
        for words in content["commands"].values():
            if not (isinstance(words, list) and words and all(isinstance(w, str) for w in words)):
                raise ValueError("a command is not a list of words")
        return content["commands"]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise WorkbenchError(f"{path} is damaged ({error}). Mend it or delete it.") from error


def saved_name(name: str) -> str | None:
    """As it is spelled in the settings. Case and spacing do not count."""
    return next((each for each in saved_commands() if name_key(each) == name_key(name)), None)


def save_command(name: str, words: Sequence[str]) -> None:
    """Replaces a command of the same name."""
    name = " ".join(name.split())
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise WorkbenchError(f"A command needs a name of 1 to {_LONGEST_NAME} characters.")
    if not all(any(field in word for word in words[1:]) for field in (INPUT, OUTPUT)):
        raise WorkbenchError(
            f"A command needs {INPUT} for the audio file and {OUTPUT} for the folder of its stems, "
            f"as in: {EXAMPLE}"
        )
    if operators := _SHELL_OPERATORS.intersection(words):
        raise WorkbenchError(
            f"A command runs without a shell, so {operators.pop()} would not work. Put it in a "
            "script."
        )
    commands = saved_commands()
    commands.pop(saved_name(name) or name, None)
    _write(commands | {name: list(map(_with_full_path, words))})


def delete_command(name: str) -> None:
    commands = saved_commands()
    if not commands.pop(saved_name(name) or name, None):
        raise _unknown(name)
    _write(commands)


def command_line(name: str) -> list[str]:
    """The command's words, with the full path of its program. Its fields are not filled in."""
    if known := saved_name(name):
        program, *arguments = saved_commands()[known]
        problem = f"The command “{known}” needs {program}, which is missing or is not a program."
    elif name == DEMUCS.name:
        program, *arguments = _DEMUCS_COMMAND
        uv = "uv" if shutil.which("uv") else os.environ.get("UV", "uv")  # `uv run` sets it
        problem = f"Demucs is not installed. Install it with: {joined([uv, *_INSTALL_DEMUCS])}"
    else:
        raise _unknown(name)
    found = shutil.which(program) or shutil.which(program, path=_uv_tools_folder())
    if found is None:
        raise WorkbenchError(problem)
    return [str(Path(found).absolute()), *arguments]


def split(line: str) -> list[str]:
    """The words of a typed line. Quotes keep spaces."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.sep == "\\":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise WorkbenchError(f"The command cannot be read: {str(error).lower()}.") from error


def joined(words: Sequence[str]) -> str:
    """The inverse of `split`."""
    return " ".join(w if re.fullmatch(r"[^\s'\"\\]+", w) else shlex.quote(w) for w in words)


def _with_full_path(word: str) -> str:
    """A command runs in a folder of its own, from where a relative path would lead nowhere."""
    if word.startswith(("~/", "~\\")):
        return str(Path.home()) + word[1:]
    is_path = re.search(r"[./\\]", word) and os.path.exists(word)  # noqa: PTH110  (never raises)
    return str(Path(word).absolute()) if is_path else word


def _uv_tools_folder() -> Path:
    """Where `uv tool install` puts programs. It is often not on the PATH."""
    if folder := os.environ.get("UV_TOOL_BIN_DIR") or os.environ.get("XDG_BIN_HOME"):
        return Path(folder)
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share").parent / "bin"


def _unknown(name: str) -> WorkbenchError:
    problem = f"There is no command “{name}” on this computer." if name else "Name a command."
    yours = f" You have: {', '.join(commands)}." if (commands := saved_commands()) else ""
    return WorkbenchError(
        f"{problem}{yours} Add one with Steps > Outside commands, or `workbench commands add`."
    )


def _path() -> Path:
    return data_folder("settings") / "commands.json"


def _write(commands: Mapping[str, Sequence[str]]) -> None:
    content = {"format": _FORMAT, "version": _VERSION, "commands": dict(sorted(commands.items()))}
    with explained(f"Cannot write {_path()}"), replacing(_path()) as file:
        file.write(json.dumps(content, indent=2).encode())
