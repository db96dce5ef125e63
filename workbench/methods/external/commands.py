"""Outside separators: Demucs, and the user's own commands. Each writes stems to a folder."""

from dataclasses import dataclass

from workbench.core.song import STEMS
from workbench.methods.method import Family, Method
from workbench.methods.parameters import Parameters, parameter


@dataclass(frozen=True)
class DemucsParameters(Parameters):
    model: str = parameter(
        "htdemucs",
        "Model",
        "The name of a Demucs model, such as htdemucs_ft, or htdemucs_6s for guitar and piano too.",
        basic=True,
    )
    model_folder: str = parameter(
        "",
        "Model folder",
        "A folder that holds the model. Without one, Demucs downloads the model once.",
        is_folder=True,
    )

    def brief(self) -> str:
        return "" if self.model == DemucsParameters.model else self.model

    def stem_count(self) -> int:
        return len(STEMS)


@dataclass(frozen=True)
class CommandParameters(Parameters):
    command: str = parameter("", "Command", "The name of a command that you added.", basic=True)

    def brief(self) -> str:
        return self.command


DEMUCS = Method(
    name="demucs",
    family=Family.STEMS,
    job="Split a song with Demucs",
    algorithm="Demucs",
    summary="Runs Demucs, which you install separately, for the vocals, drums, bass and all else.",
    parameters=DemucsParameters,
    solver="workbench.methods.external.fit_commands:solve_demucs",
    sources=tuple(name.capitalize() for name in STEMS),
    further_sources="guitar|piano",
    is_outside=True,
)
COMMAND = Method(
    name="command",
    family=Family.STEMS,
    job="Run another separator",
    algorithm="Command",
    summary="Runs a command of yours that writes stems. What they miss stays in Rest.",
    parameters=CommandParameters,
    solver="workbench.methods.external.fit_commands:solve_command",
    further_sources=".+",
    is_outside=True,
)
