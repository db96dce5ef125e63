"""A session's job in a batch: one more step, then all its sources and the new session."""

from workbench.core.errors import WorkbenchError
from workbench.core.steps import Steps, portion, relay
from workbench.document.batch.file_job import FileJob
from workbench.document.edits.steps import add_step
from workbench.document.fitting import Updating, fit_notes, update
from workbench.document.io.export import Export
from workbench.document.io.export_format import file_format
from workbench.document.io.export_names import stem_names
from workbench.document.io.opening import file_digest
from workbench.document.session.file import open_session
from workbench.document.state import SessionState
from workbench.document.version import Version


class SessionJob(FileJob):
    """With `overwrite`, the new session may take the place of the old."""

    def _check_destination(self) -> None:
        if self._options.track or len(self.files) > 1:
            raise WorkbenchError(
                f"{self.files[0].name} has its audio already. Leave out --track and --as-channels."
            )
        super()._check_destination()

    def _process(self) -> Steps[tuple[SessionState, list[str]]]:
        options, session = self._options, self.files[0]
        digest = yield from portion(file_digest(session), 0, 0)
        opened = yield from portion(open_session(session), 0, 0.2)
        self.messages += opened.notices
        if (version := opened.state.shown) is None:
            raise WorkbenchError(f"{session.name} holds no recording.")
        file_format(version.recording, options.settings)  # which refuses what it cannot hold
        version = yield from _portion(update(version), 0.2, 0.3)
        version.require_commands_run("Open the session, select the step and press Update.")
        assert options.request
        request = options.request(version)
        version = add_step(version, request)
        sources = version.mixer_sources(version.steps[-1])
        names = list(dict.fromkeys([*stem_names(sources), *options.recipe.stem_names]))
        options.settings.require_among(names, request.method, (each.name for each in sources))
        if options.settings.writes_all_stems:  # refuse a pattern that makes two of them one
            Export(version, self._root, options.settings, name=self._name)
        version = yield from _portion(update(version, [version.steps[-1].id]), 0.3, 1)
        self.messages += fit_notes(version.steps[-1:])
        return opened.state.replacing(version), [digest]


def _portion(updating: Updating, low: float, high: float) -> Steps[Version]:
    return relay(updating, lambda progress: low + (high - low) * progress.fraction)
