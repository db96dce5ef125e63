"""What listeners read, in the window and on the web page alike."""

from workbench.listening.archive import ListeningTest
from workbench.listening.briefing import ATTRIBUTES

TRAINING = (
    "Get to know the sounds and the controls, and set a comfortable volume. "
    "Nothing here is recorded."
)


def about(test: ListeningTest) -> str:
    recordings = f"{len(test.items)} short recording{'s' * (len(test.items) != 1)}"
    if test.trials:
        what = f"two versions of {recordings}, and try {test.trials} times to tell them apart"
    else:
        what = f"versions of {recordings} and rate each against a reference"
    # The organiser's instructions may ask for something else, such as loudspeakers.
    advice = "" if test.briefing.instructions else " Use headphones in a quiet room."
    return f"You will hear {what}.{advice} You can pause at any time."


def task(test: ListeningTest) -> str:
    if test.trials:
        return "X is the same as A or as B. Say which, and guess if you cannot tell."
    text = ATTRIBUTES.get(test.briefing.attribute, test.briefing.attribute)
    return f"{text}{'.' * text[-1].isalnum()} One of the sounds is the reference itself."
