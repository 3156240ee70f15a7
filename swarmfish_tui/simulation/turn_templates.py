"""Instructions and openings that vary a small model's turns, which would otherwise repeat."""

import random
from dataclasses import dataclass

_MAX_JOB_TITLE_LENGTH = 49


@dataclass(frozen=True)
class TurnTemplate:
    """What a turn must do. `round-prompt.md` reads `aim` through `cue.angle`."""

    aim: str
    openings: tuple[str, ...]
    """In English, the turn must begin with one of these. `{other}` is the agent addressed."""

    def format_openings(self, target_handle: str, role: str) -> list[str]:
        job_title = role.partition(";")[0]
        as_role = ""
        if job_title.startswith(("a ", "an ")) and len(job_title) <= _MAX_JOB_TITLE_LENGTH:
            as_role = f"As {job_title}, "
        return [opening.format(other=target_handle, as_role=as_role) for opening in self.openings]


_TEMPLATES_BY_SITUATION = {
    "first, for": (
        TurnTemplate("says how it helps their own work or life", ("{as_role}I am glad that",)),
        TurnTemplate("says why it is needed", ("{as_role}I support this because",)),
    ),
    "first, against": (
        TurnTemplate("says how it hurts their own work or life", ("{as_role}I am angry that",)),
        TurnTemplate("says why it is unfair to them", ("{as_role}I oppose this because",)),
    ),
    "first, undecided": (
        TurnTemplate("raises one practical doubt about it", ("{as_role}I wonder whether",)),
    ),
    "against": (
        TurnTemplate("says what they will do if it goes ahead", ("If this",)),
        TurnTemplate("asks a hard question about it", ("Why", "Who")),
        TurnTemplate("demands a change to it", ("We need", "At least")),
        TurnTemplate("warns of a bad side effect", ("The real problem",)),
    ),
    "for": (
        TurnTemplate("names one concrete benefit", ("The best part",)),
        TurnTemplate("says what goes wrong without it", ("Without",)),
        TurnTemplate("gives an example from their own work", ("In my",)),
    ),
    "undecided": (
        TurnTemplate("asks what they most need to know", ("How", "What")),
        TurnTemplate("says what would win them over", ("I could support",)),
    ),
    "news": (
        TurnTemplate(
            "says how the breaking event changes things for them",
            ("Now that I have heard this news, I",),
        ),
    ),
    "rebut, for": (
        TurnTemplate("defends the plan against", ("{other}, you worry that",)),
        TurnTemplate("defends the plan against", ("I hear you, {other}, but this will help",)),
        TurnTemplate("defends the plan against", ("{other}, you forget the benefit of",)),
    ),
    "rebut, against": (
        TurnTemplate("attacks the plan in answer to", ("{other}, you say",)),
        TurnTemplate("attacks the plan in answer to", ("{other}, you forget how much this hurts",)),
        TurnTemplate(
            "attacks the plan in answer to", ("That is easy for you to say, {other}, but",)
        ),
    ),
    "rebut, undecided": (
        TurnTemplate("questions", ("{other}, how do you know", "{other}, what if")),
    ),
    "back, for": (
        TurnTemplate("adds a benefit to back up", ("{other} is right, and it also helps",)),
        TurnTemplate("adds a benefit to back up", ("Like {other}, I welcome",)),
    ),
    "back, against": (
        TurnTemplate("adds a new complaint to back up", ("{other} is right, and it also hurts",)),
        TurnTemplate("adds a new complaint to back up", ("Like {other}, I cannot accept",)),
    ),
    "back, undecided": (
        TurnTemplate("adds a new doubt to back up", ("Like {other}, I want to know",)),
    ),
    "dm": (TurnTemplate("confides a plan to", ("Between us, {other}, I am going to",)),),
}


def choose_turn_template(
    situation: str, used_templates: list[TurnTemplate | None], rng: random.Random
) -> TurnTemplate:
    """Draw a template for `situation`, preferring one that is not in `used_templates`."""
    templates = _TEMPLATES_BY_SITUATION[situation]
    unused_templates = [template for template in templates if template not in used_templates]
    return rng.choice(unused_templates or templates)
