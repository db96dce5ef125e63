"""The listening test as a web page, in a real Chromium."""

import csv
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tests.listening.material import QUALITY, items_in
from tests.web.pages import READY, RECORDER, build, recorded, start
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.listening.archive import open_test
from workbench.listening.results_file import read_results, start_results

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> $plan & 音"
SCORES = "[...document.querySelectorAll('.scale')].map((each) => each.ariaValueText)"


def both_kinds(folder, *options):
    """The page, and the same test for the window, whose audio is what the page must play."""
    page, archive = (build(folder, name, *options) for name in ("t.html", "t.listening"))
    return page, finish(open_test(archive))


def audio_of(test, index=0):
    signals = zip(test.items[index].stimuli, test.audio(index), strict=True)
    return {name: signal.read(0, signal.frames) for name, signal in signals}


def loaded_names(tab, test):
    """The condition behind each scale, told by the sound that the player holds for it."""
    probes = tab.run("loaded.slice(1).map((buffer) => [...buffer.getChannelData(0).slice(0, 99)])")
    sounds = [pair for index in range(len(test.items)) for pair in audio_of(test, index).items()]
    return [
        next(name for name, samples in sounds if np.abs(samples[:99, 0] - probe).max() < 1e-7)
        for probe in probes
    ]


def spy_on_loading(tab):
    tab.run("""{ const load = player.load.bind(player);
        player.load = (buffers, fade) => load((window.loaded = buffers), fade) }""")


def rate_all(tab, test):
    for place, name in enumerate(loaded_names(tab, test), 1):
        scale = f"[aria-label='Rating of sound {place}'] .travel"
        tab.click(scale, (0.5, 1 - QUALITY[name] / 100))


def test_a_whole_test_with_a_reload_merges_with_one_from_the_window(tab, tmp_path, capsys):
    page, test = both_kinds(
        items_in(tmp_path / "items", seconds=0.6), "--title", MARKUP, "--instructions", MARKUP,
        "--consent", MARKUP, "--question", f"{MARKUP} *", "--question", "Ears | one | <b>two",
        "--attribute", "artifacts",
    )  # fmt: skip
    secrets = ("fair", "anchor", "drums", "voice")
    assert not any(word in page.read_text().partition('class="audio"')[0] for word in secrets)
    tab.open(page)
    tab.until("document.readyState === 'complete'")
    spy_on_loading(tab)
    assert tab.text.count(MARKUP) == 2
    tab.type("=Ann/<b>")
    tab.press("Enter", "Tab", "Tab", "x", "Enter")
    assert tab.text.count(MARKUP) == 2 and not tab.run("Sitting.all().length")  # no consent yet
    tab.click("#agree")
    tab.press("Tab")
    tab.type("@home")
    tab.press("Tab", "ArrowDown", "Enter")
    tab.until(READY)
    assert "Training" in tab.text and "artificial noises" in tab.text
    assert tab.run("!document.images.length && document.title") == MARKUP
    tab.press("Ctrl+Enter")
    tab.until(READY)
    shown = tab.run("document.querySelector('main').outerHTML + JSON.stringify(localStorage)")
    assert not any(word in shown for word in ("good", *secrets))
    assert (
        tab.run("new Set([...document.querySelectorAll('.scale')].map((s) => s.innerHTML)).size")
        == 1
    )
    tab.press("Ctrl+Enter")
    assert "Item 1 of 2" in tab.text and "5 left to rate" in tab.text
    rate_all(tab, test)
    tab.click("#next")
    tab.until(READY)
    tab.press("2", "ArrowUp", "PageUp", "ArrowRight", "ArrowDown", "ArrowDown")
    tab.click("#comment")
    tab.type(f"={MARKUP}")
    tab.press("1")
    order = loaded_names(tab, test)

    tab.reload()
    tab.until(READY)
    assert "Item 2 of 2" in tab.text
    assert tab.run(SCORES) == ["not rated", "60", "49", "not rated", "not rated"]
    spy_on_loading(tab)
    tab.click("#pause")
    tab.type("=ann/<b>")
    tab.press("Enter")  # it asks whether that is the same listener
    tab.until(READY)
    assert loaded_names(tab, test) == order
    rate_all(tab, test)
    tab.press("Ctrl+Enter")
    tab.reload()
    sent = tab.download("#save", tmp_path / "results")
    assert sent.name.startswith("=Ann__b_ ") and sent.name in tab.text
    assert all(sheet.milliseconds > 0 for sheet in read_results(sent).sheets)
    tab.click("#forget")
    tab.until("!Sitting.all().length")

    other = start_results(test, "Bo", sent.parent, [(MARKUP, "here"), ("Ears", "")])
    for sheet in other.sheets:
        sheet.scores, sheet.done = [QUALITY[name] - 2 for name in sheet.order], True
    other.save()
    capsys.readouterr()
    table = tmp_path / "all.csv"
    assert main(["test", "report", str(sent.parent), "--json", "--csv", str(table)]) == 0
    report = json.loads(capsys.readouterr().out)
    assert {n: c["mean"] + 1 for n, c in report["conditions"].items()} == QUALITY
    (note,) = report["notes"]
    assert "1 listener(s) resampled" in note and report["attributes"] == ["artifacts"]
    assert list(report["answers"].values()) == [
        {"Consent": "agreed", MARKUP: "@home", "Ears": "<b>two"},
        {"Consent": "agreed", MARKUP: "here"},
    ]
    with table.open(encoding="utf-8-sig", newline="") as file:
        row = list(csv.DictReader(file))[9]
    assert (row["name"], row["rating_comment"]) == ("'=Ann/<b>", f"'={MARKUP}1")
    assert row["answer: Ears"] == "<b>two"
    sent.write_bytes(sent.read_bytes()[:-50])
    assert read_results(sent).finished == 1


def ideal(sounds, middles, began, frames, rate):
    """Looped sounds in turn, with 5 ms of raised cosine on both sides of each switch and wrap."""
    dip, time = round(0.005 * rate), np.arange(frames)
    place = (time - began) % len(sounds[0])

    def fade(distance):
        return np.sin(np.pi / 2 * np.clip(distance / dip, 0, 1)) ** 2

    gain = fade(time + 0.5 - began) * fade(np.minimum(place + 0.5, len(sounds[0]) - place - 0.5))
    for middle in middles:
        gain *= fade(np.abs(time + 0.5 - middle))
    return np.array(sounds)[np.searchsorted(middles, time, "right"), place] * gain[:, None]


@pytest.mark.parametrize(("rate", "loop"), [(44100, None), (16000, (0.5, 0.52))])
def test_switches_and_wraps_are_the_ideal_fade_in_place(tab, tmp_path, rate, loop):
    page, test = both_kinds(items_in(tmp_path / "items", ["a"], rate, 1.2))
    tab.open(page, RECORDER)
    tab.until("document.readyState === 'complete'")
    spy_on_loading(tab)
    tab.run("resampledTo = () => 0")
    start(tab)
    audio, names = audio_of(test), ["reference", *loaded_names(tab, test)]
    first, last = 0, len(audio["reference"])
    if loop:
        tab.click("#timeline", *((x, 0.5) for x in loop))
        first, last = tab.run("player.span")
        assert last - first == rate // 2 and first == pytest.approx(0.6 * rate, rel=0.02)
    tracks, pressed = [1, 2, 2, 0, 5, 3, 4, 1], []
    for index, track in enumerate(tracks):
        pressed.append(round(tab.run("recorder.currentTime") * rate))
        tab.press(str(track or "r"))
        if index != 4:  # two keys at once
            tab.run("recorder.advance(0.31)")
    end = round(tab.run("recorder.currentTime") * rate)
    tab.press(" ")
    heard, dip = recorded(tab), round(0.005 * rate)
    began = np.flatnonzero(heard.any(axis=1))[0]
    # Every key takes as long as the first did, whatever the sound, unless a fade is under way.
    delay = began - pressed[0] + dip
    middles = np.array(pressed[1:]) + delay
    middles[4] += 2 * dip + 2
    sounds = [audio[names[track]][first:last] for track in tracks]
    error = np.abs(heard[:end] - ideal(sounds, middles, began, end, rate)).max()
    print("ERR", error)
    assert error < 1e-6 and delay < 0.05 * rate
    assert heard[end + delay - 2 * dip].any() and not heard[end + delay :].any()


def test_abx_from_a_static_host_without_storage(tab, tmp_path, capsys):
    options = "--abx", "good", "fair", "--trials", "5"
    page, test = both_kinds(items_in(tmp_path / "items", seconds=0.3), *options)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    forbidden = "Object.defineProperty(window, 'localStorage', {get() { throw new Error() }});"
    forbidden += "delete Uint8Array.fromBase64"  # as in older browsers
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            tab.open(f"http://127.0.0.1:{server.server_port}/{page.name}", forbidden)
            start(tab, "Cy")
        finally:
            server.shutdown()
    assert requests == ["/t.html"] and "If you reload or close it, they are lost" in tab.text
    assert tab.run("player.frames / player.rate") == 0.5
    tab.press("x", "ArrowLeft", "Ctrl+Enter")

    def answer(trials, wrong=0):
        tab.until(READY)
        for trial in range(trials):
            tab.press("ArrowLeft", "x")  # X has to be heard first
            tab.press(("ArrowLeft", "ArrowRight")[tab.run("player.track") ^ (trial < wrong)])
            assert not tab.run("player.playing")

    answer(5)
    answer(2, wrong=1)
    tab.click("#pause")
    early = read_results(tab.download("#sittings button", tmp_path / "results"))
    assert [len(sheet.trials) for sheet in early.sheets] == [5, 0]
    tab.click("#sittings button:last-child")
    answer(3)
    assert "9 of your 10" in tab.text
    sent = tab.download("#save", tmp_path / "final")
    capsys.readouterr()
    assert main(["test", "report", str(early.path), str(sent), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)["abx"]
    assert [(s["pair"], s["correct"], s["p"]) for s in scores] == [
        (["fair", "good"], 5, 1 / 32),
        (["fair", "good"], 4, 6 / 32),
    ]
    assert read_results(sent).test == test.id


def test_a_page_that_breaks_off_says_so(tab, tmp_path):
    page = build(items_in(tmp_path / "items", seconds=0.2), "t.html")
    page.write_bytes(page.read_bytes()[:-2000])
    tab.open(page)
    tab.until("document.readyState === 'complete'")
    assert "incomplete or damaged" in tab.text
