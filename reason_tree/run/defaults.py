"""The answer and certificate of a domain that defines none: the actions taken, as text."""

import re
from dataclasses import replace
from typing import Any

from reason_tree.contract import Candidate, Finding, InputError, Proof, Run, parse_yaml
from reason_tree.contract.rules import Rules, resolved


async def conclude(run: Run[Any], finding: Finding[Any, Any]) -> Candidate | None:
    rules: Rules[Any, Any] = Rules(finding.adapter)
    actions = rules.line(finding.best)
    certificate = dict(finding.evidence or {})
    if rules.adversarial and finding.proof:
        certificate["replies"] = await _plan(rules, finding)
    if finding.kind == "goal":
        return Candidate({"actions": actions}, certificate, text=", ".join(actions))
    if finding.kind == "exhausted":
        return Candidate(None, certificate)
    return Candidate({"actions": actions}, text=", ".join(actions)) if actions else None


def read_answer(run: Run[Any], text: str) -> Candidate:
    """Actions one a line, separated by semicolons, as a JSON list, or as a result holds them."""
    if re.match(r"""\s*\{\s*["']?actions["']?\s*:""", text):
        listed = parse_yaml(text, "--answer").get("actions")
        if not isinstance(listed, list):
            raise InputError("--answer: `actions` must be a list", field="answer")
    elif text.lstrip().startswith("["):
        listed = parse_yaml(text, "--answer")
    else:
        listed = filter(None, (part.strip() for part in re.split("[;\n]", text)))
    if not (actions := [str(action) for action in listed]):
        raise InputError("give --answer as actions separated by semicolons", field="answer")
    return Candidate({"actions": actions}, {}, text=", ".join(actions))


def with_evidence(candidate: Candidate, finding: Finding[Any, Any]) -> Candidate:
    """Someone's plan, with what a search shows of the others: their least cost, or a rival."""
    evidence = dict(finding.evidence or {"search": None})
    if finding.kind == "goal":
        rules: Rules[Any, Any] = Rules(finding.adapter)
        found = [line for line in (rules.line(finding.best), evidence.get("rival")) if line]
        evidence["rival"] = next((e for e in found if {"actions": e} != candidate.answer), None)
    return replace(candidate, certificate=evidence)


async def _plan(rules: Rules[Any, Any], finding: Finding[Any, Any]) -> list[dict[str, int]]:
    """A proof as a flat list: each entry maps an action's text to the entry that follows it."""
    assert finding.proof
    entries: list[tuple[Proof[Any], Any]] = [(finding.proof, finding.best.path[0].state)]
    index = {finding.proof: 0}
    plan = []
    for proof, state in entries:
        for action, below in proof.branches:
            if below not in index:
                index[below] = len(entries)
                entries.append((below, await resolved(rules.transition(state, action))))
        plan.append({rules.describe(state, a): index[below] for a, below in proof.branches})
    return plan
