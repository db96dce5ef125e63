"""The organiser's own part of a test: instructions, consent, questions and what to rate."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.listening.formats import require_list, require_type

BANDS = ("Bad", "Poor", "Fair", "Good", "Excellent")  # of 20 points each
QUALITY = "quality"
# What listeners are asked to rate. The last three are the faults that SIR, SAR and ISR measure.
ATTRIBUTES = {
    QUALITY: "Rate how close each sound is to the reference.",
    "interference": "Rate how free each sound is of other sources, which the reference lacks.",
    "artifacts": "Rate how free each sound is of added, artificial noises.",
    "preservation": "Rate how well each sound keeps all that the reference has.",
}
LOW_PASS_ATTRIBUTES = QUALITY, "preservation"  # those in which a low-pass anchor is surely poor
CONSENT = "Consent"  # the question under which a report lists it
MOST_QUESTIONS, MOST_CHOICES = 20, 12
LONGEST_TEXT, LONGEST_LINE, LONGEST_LABEL = 20_000, 300, 30  # characters


@dataclass(frozen=True)
class Question:
    """Without `choices`, the answer is free text."""

    text: str
    choices: tuple[str, ...] = ()
    required: bool = False

    @classmethod
    def parse(cls, line: str) -> "Question":
        """A star makes an answer required, and bars come before the choices.

        >>> Question.parse("You listen on * | headphones | speakers")
        Question(text='You listen on', choices=('headphones', 'speakers'), required=True)
        """
        text, *choices = split_at_bars(line)
        distinct = tuple(dict.fromkeys(filter(None, choices)))
        return cls(text.removesuffix("*").rstrip(), distinct, text.endswith("*"))


@dataclass(frozen=True)
class Briefing:
    instructions: str = ""
    consent: str = ""  # listeners must agree to it before anything is recorded
    questions: tuple[Question, ...] = ()
    attribute: str = QUALITY  # a key of ATTRIBUTES, or the organiser's own sentence
    scale: tuple[str, ...] = BANDS  # the bands' labels, from the lowest

    def __post_init__(self) -> None:
        _limit("The instructions have", len(self.instructions), LONGEST_TEXT, "characters")
        _limit("The consent text has", len(self.consent), LONGEST_TEXT, "characters")
        _limit("The test has", len(self.questions), MOST_QUESTIONS, "questions")
        _limit("What to rate has", len(self.attribute), LONGEST_LINE, "characters")
        if not self.attribute:
            raise WorkbenchError("Say what listeners should rate.")
        if len(self.scale) != len(BANDS):
            raise WorkbenchError("The scale takes five labels from worst to best, or its two ends.")
        _limit("A label of the scale has", max(map(len, self.scale)), LONGEST_LABEL, "characters")
        asked = {CONSENT.casefold()} if self.consent else set()
        for question in self.questions:
            if not question.text:
                raise WorkbenchError("A question has no text.")
            if question.text.casefold() in asked:
                raise WorkbenchError(f"“{question.text}” is asked twice.")
            asked.add(question.text.casefold())
            longest = max(map(len, (question.text, *question.choices)))
            _limit("A question or choice has", longest, LONGEST_LINE, "characters")
            _limit(f"“{question.text}” has", len(question.choices), MOST_CHOICES, "choices")

    @property
    def rated(self) -> str:
        """What results say was rated: the attribute, with the scale's ends if they are its own."""
        ends = f" ({self.scale[0]} to {self.scale[-1]})"
        return self.attribute + ends * (self.scale != BANDS)


def typed_briefing(
    instructions: str, consent: str, questions: Iterable[str], attribute: str, scale: str
) -> Briefing:
    """From text as the organiser gives it: a line for each question, and bars between labels."""
    labels = split_at_bars(scale) if scale.strip() else BANDS
    if len(labels) == 2:
        labels = labels[0], "", "", "", labels[1]
    attribute = " ".join(attribute.split())
    return Briefing(
        instructions.strip(),
        consent.strip(),
        tuple(Question.parse(line) for line in questions if line.strip()),
        attribute.lower() if attribute.lower() in ATTRIBUTES else attribute,
        labels,
    )


def split_at_bars(line: str) -> tuple[str, ...]:
    return tuple(" ".join(part.split()) for part in line.split("|"))


def parse_briefing(content: Any) -> Briefing:
    """From a test's manifest. Damage raises ValueError."""

    def texts(value: object, what: str) -> tuple[str, ...]:
        return tuple(require_type(each, str) for each in require_list(value, what, 0, MOST_CHOICES))

    questions = tuple(
        Question(
            require_type(each["text"], str),
            texts(each["choices"], "choices"),
            require_type(each["required"], bool),
        )
        for each in require_list(content["questions"], "questions", 0, MOST_QUESTIONS)
    )
    instructions, consent, attribute = (
        require_type(content[key], str) for key in ("instructions", "consent", "attribute")
    )
    scale = texts(content["scale"], "labels")
    try:
        return Briefing(instructions, consent, questions, attribute, scale)
    except WorkbenchError as error:
        raise ValueError(str(error).rstrip(".")) from error


def _limit(subject: str, count: int, most: int, unit: str) -> None:
    if count > most:
        raise WorkbenchError(f"{subject} {count:,} {unit}. The limit is {most:,}.")
