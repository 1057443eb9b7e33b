"""The wording of diagnose's claims, and of what would settle a doubt."""

from reason_tree_verifiers.diagnose.certificate import Evidence
from reason_tree_verifiers.shared.wording import listed

ALL_CLEARED = "The symptom reproduces, and the probe of each hypothesis clears it."


def solved(cause: str, rivals: int) -> str:
    cleared = {0: "no rival was stated", 1: "its 1 rival is cleared"}
    return (
        f"Among these hypotheses the cause is {cause!r}: its probe observes it, its fix "
        f"removes the symptom, and {cleared.get(rivals, f'its {rivals} rivals are cleared')}."
    )


def refuted(cause: str, evidence: Evidence) -> str:
    if evidence.fix:
        how = "by itself: its fix removes what its probe observes, and the symptom stays"
        return f"{cause!r} is not the cause {how}."
    return f"{cause!r} is not the cause: its probe clears it."


def gap(standing: list[str]) -> str:
    return (
        f"The symptom reproduces, and {listed([*map(repr, standing)])} stand: "
        "each is observed by its probe, and none is cleared."
    )


def with_hang(claim: str, seconds: float) -> str:
    return f"{claim} The symptom is that `reproduce` runs past {seconds:g} s."


def doubt(name: str, evidence: Evidence, note: str) -> str:
    if evidence.probe == "could not run":
        return f"the probe of {name!r} could not run, which clears nothing: {note}"
    if evidence.fix == "is no test":
        return f"the fix for {name!r} shows nothing: {note}"
    if evidence.fix:
        return f"the fix for {name!r} does not remove the symptom{note and f', and {note}'}"
    return f"{name!r} is observed, and has no fix to try"


def next_step(name: str, evidence: Evidence) -> str:
    if evidence.probe == "could not run":
        return (
            f"Mend the probe of {name!r}: it must exit 0 and end in `observed` or `not observed`. "
            "Send the errors that you expect of it to /dev/null."
        )
    return f"Give {name!r} a fix that removes what its probe observes, and changes nothing else."
