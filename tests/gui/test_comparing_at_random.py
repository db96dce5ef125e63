import os

from tests.gui.random_user import RandomUser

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
    page = ui.workspaces.open("Compare")
    bench = page.bench

    def place():
        tiles = [tile for tile in page.lineup.wall.tiles if tile.isVisible()]
        return pick(tiles or [page])

    def from_a_card():
        if cards := page.lineup.panel.cards:
            pick(pick(cards).menu().actions()).trigger()

    user._place = place
    names = "Compare all runs", "Add to the line-up", "Add source to the line-up"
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
    assert [s.entry for s in (bench.lineup.stimuli if bench.lineup else ())] == bench.entries
