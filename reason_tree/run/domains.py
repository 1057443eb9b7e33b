"""A domain from whatever a caller gives: its name, the record, or a plain adapter."""

from dataclasses import replace
from typing import Any

from reason_tree.contract import Domain
from reason_tree.contract.rules import Rules
from reason_tree.trust.gate import as_verifier
from reason_tree.trust.plugins import load_domain


def as_domain(subject: Any, problem_type: Any, verifier: Any) -> Domain[Any]:
    if isinstance(subject, str):
        domain = load_domain(subject)
    elif isinstance(subject, Domain):
        domain = subject
    else:
        adapter = subject() if isinstance(subject, type) else subject
        domain = Domain(
            name=type(adapter).__name__,
            problem=problem_type,
            adapter=lambda run: adapter,
            strategy="proof@50%,alphabeta" if Rules(adapter).adversarial else "best-first",
        )
    if verifier is None or verifier == "replay":
        return replace(domain, verifier=verifier or domain.verifier)
    return replace(domain, verifier=as_verifier(verifier, domain.problem))
