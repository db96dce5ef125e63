"""Which recordings the model learns from, and which are kept aside.

resources/speech_model.txt credits each source. The games from which the benchmark's noises were
cut (Red Eclipse, MegaGlest, Scorched 3D, UFO: Alien Invasion) are left out whole.
"""

import re
import zlib
from dataclasses import dataclass

FOLDER = ""  # in place of a package: the folder of training audio


@dataclass(frozen=True)
class Source:
    """Files of a Debian package whose paths match `pattern`.

    The pattern's groups name the voice or the recording; without groups, each file is its own.
    """

    role: str
    package: str
    pattern: str
    weight: float  # how often it is drawn, among the sources of its role


SOURCES = (
    Source("speech", FOLDER, r"^speech/", 36),
    Source("speech", "tuxpaint-stamps-default", r"_desc_(\w\w)\.ogg", 17),
    Source("speech", "klettres-data", r"klettres/(\w+)/", 5),
    Source("speech", "ktuberling-data", r"sounds/(?!el|ro)([\w@]+)/", 5),
    Source("speech", "fillets-ng-data-cs", r"/cs/\w+-(m|v|hs|c|x|pap)-", 7),
    Source("speech", "fillets-ng-data-nl", r"/nl/\w+-(m|v)-", 5),
    Source("speech", "festvox-ru", r"(nsh)_clunits/wav/", 4),
    Source("speech", "hedgewars-data", r"voices/(?!Robot|Singer)(\w+)/", 4),
    Source("speech", "0ad-data", r"audio/voice/(\w+)/", 1.5),
    *(
        Source("speech", f"asterisk-core-sounds-{language}-g722", pattern, 2)
        for pattern in [r"sounds/(\w+)/(?!silence|.*(?:beep|tone|monkeys|confbridge-(?:join|le)))"]
        for language in ("en", "es", "fr", "it", "ru")
    ),
    Source("singing", FOLDER, r"^singing/", 5),
    Source("singing", "hedgewars-data", r"voices/(Singer)/", 0.5),
    Source("singing", "0ad-data", r"actor/human/(death)/", 0.6),  # shouts and screams
    Source("ambience", FOLDER, r"^sounds/ambience/", 10),
    Source("ambience", FOLDER, r"^sounds/(?:rain|sea_w|helic|fire_c)\w*/(\d-\d+)", 9),
    Source("ambience", "0ad-data", r"audio/ambient/", 9),
    Source("ambience", "lincity-ng-data", r"/sounds/", 10),
    Source(
        "ambience",
        "supertuxkart-data",
        r"/(?:lenautile|river|waterfall|exotic|rain|airplane|engine|car_rev|steamLoc|firew|clock)",
        4,
    ),
    Source("event", FOLDER, r"^sounds/(?:dog|clock|rooster|baby|person)\w*/(\d-\d+)", 4),
    Source("event", "0ad-data", r"audio/(?:attack|resource|actor/(?!human/death))", 6),
    Source("event", "tuxpaint-stamps-default", r"^(?!.*(?:_desc|symbols|people|seasonal))", 4),
    Source("event", "widelands-data", r"/sound/(?!spoken)", 3),
    Source("event", "wesnoth-1.16-data", r"/sounds/(?!.*(?:-die|-hit|laugh|groan|ugg))", 2),
    Source("event", "sonic-pi-samples", r"samples/(?!ambi_choir)", 2),
    Source("event", "scratch", r"Sounds/(?:Effects|Animal|Percussion|Electronic)", 1),
    Source("music", FOLDER, r"^songs/(\w+)/(?:drums|other)", 1),
    Source("music", "0ad-data", r"audio/music/", 2),
    Source("music", "hyperrogue-music", r"/music/", 1),
    Source("music", "supertuxkart-data", r"data/music/", 2),
    Source("music", "widelands-data", r"/music/", 1),
)

# Matched against "package:name". Tests are for final figures only.
_TEST = re.compile(
    r"^:5-\d+$|ambience/(boat|train)|lenautile|amb_port|TraficHigh|School|IndustryLight"
    r"|^tuxpaint.*:(el|ro)$|^klettres.*:(en_GB|de)$"
)
_VALIDATION = re.compile(r"^tuxpaint.*:(be|lt)$|^ktuberling.*:(lt|en)$|singing/rubidium")


def split_of(source: Source, name: str) -> str:
    """Whether a voice or recording is for training, validation or test."""
    label = f"{source.package}:{name}"
    if _TEST.search(label):
        return "test"
    plentiful = source.role not in ("speech", "singing") or name.startswith("speech/")
    drawn = plentiful and "ambience/" not in name and zlib.crc32(label.encode()) % 12 == 0
    return "validation" if drawn or _VALIDATION.search(label) else "training"
