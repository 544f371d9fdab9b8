"""What the guesses rest on. Every output that shows them says so."""

from typing import Any

from worldchat.roles.best.cues import knows
from worldchat.roles.examples import RoleExamples
from worldchat.roles.scheme import TASKS, Scheme
from worldchat.wording import counted

STARTER = "unvalidated model-written starter"
# With fewer test conversations, the 95% interval of an accuracy can be wider than 0.4.
ENOUGH_TO_SCORE = 20


def describe_basis(scheme: Scheme, examples: RoleExamples) -> dict[str, Any]:
    """`validated`, a short `basis` for tables, a sentence as `caveat`, and whether anything can be `guessed`."""
    taught, scored = ({task: examples.count(task, test) for task in TASKS} for test in (False, True))
    guessed = [task for task in TASKS if taught[task] or knows(scheme, task)]
    validated = bool(guessed) and all(taught[task] and scored[task] >= ENOUGH_TO_SCORE for task in guessed)
    sentences = []
    for task, subject in zip(TASKS, ("Activities", "Roles"), strict=True):
        if taught[task]:
            text = f"{subject} are learned from {counted(taught[task], 'labelled conversation')}"
            if scored[task] >= ENOUGH_TO_SCORE:
                text += f" and scored on {scored[task]:,} others."
            else:
                text += " and the model-written starter" if knows(scheme, task) else ""
                text += (
                    f", and unvalidated: {scored[task]} of {ENOUGH_TO_SCORE} needed are there to score them."
                )
        elif task in guessed:
            text = f"{subject} are unvalidated first guesses of the starter model, from model-written cue phrases."
        else:
            text = f"{subject} have neither labels nor cue phrases, so they are not guessed."
        sentences.append(text)
    endings = {sentence.split(" ", 1)[1] for sentence in sentences}
    caveat = f"Activities and roles {endings.pop()}" if len(endings) == 1 else " ".join(sentences)
    if validated:
        basis = "learned from labels"
    elif any(taught.values()):
        basis = (
            f"labels and {STARTER}" if any(knows(scheme, task) for task in TASKS) else "labels, unvalidated"
        )
    else:
        basis = STARTER
    return {"validated": validated, "basis": basis, "caveat": caveat, "guessed": guessed}
