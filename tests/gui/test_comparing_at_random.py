import os

from tests.gui.random_user import RandomUser
from workbench.gui.app.workspaces import Workspace

KEYS = (
    *"1234",
    "D",
    "X",
    "A",
    "B",
    "Left",
    "Right",
    "Down",
    "Del",
    "Esc",
    "Space",
    "L",
    "Ctrl+E",
    "Home",
)


def test_a_random_user_breaks_nothing_in_compare(ui, tmp_path):
    user = RandomUser(ui, tmp_path, os.environ.get("WORKBENCH_SEEDS", "0"), ["nmf"])
    pick = user.random.choice
    for path in user.files[:2]:
        ui.open(path)
        ui.run(components=3, iterations=5)
    page = ui.workspaces.open(Workspace.COMPARE)
    model = page.model

    def place():
        viewers = [each for each in page.lineup.spectrograms.viewers if each.isVisible()]
        return pick(viewers or [page])

    def from_a_card():
        if cards := page.lineup.panel.cards:
            pick(pick(cards).menu().actions()).trigger()

    user._place = place
    names = "compare.alternatives", "compare.add", "compare.add_source"
    habits = [
        *[lambda: ui.press(pick(KEYS))] * 6, user.click, user.drag, user.wheel, user.switch,
        user.wait, ui.settle, from_a_card, page.lineup.panel.align.click,
        lambda: ui.commands[pick(names)].trigger(),
        lambda: page.take_dropped([pick(user.files)]),
        lambda: page.lineup.panel.start.setValue(pick([0, 0.3, 1.2])),
    ]  # fmt: skip
    for _ in range(int(os.environ.get("WORKBENCH_ACTIONS", "200"))):
        ui.answers = ["Stop it"]
        pick(habits)()
        ui.focus()
    ui.settle()
    assert not [text for text in ui.said if "Something went wrong" in text]
    assert [s.entry for s in (model.lineup.stimuli if model.lineup else ())] == model.entries
