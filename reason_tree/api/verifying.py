"""`verify` from Python, blocking and async."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from reason_tree.contract import InputError, Result, Verifier
from reason_tree.trust.audit import Audit, Saved, audit
from reason_tree.trust.gate import as_verifier
from reason_tree.trust.plugins import domain_names, load_verifier
from reason_tree.trust.serialization import jsonable
from reason_tree.trust.storage import as_result, read_objects
from reason_tree.trust.threads import block_on


def verify(result: Result | dict[str, Any] | str | PathLike[str], /, **options: Any) -> Audit:
    """Run the verifier again on a result or a result file. The options are `verify_async`'s."""
    return block_on(partial(verify_async, result, **options))


async def verify_async(
    result: Result | dict[str, Any] | str | PathLike[str],
    /,
    *,
    domain: Any = None,
    verifier: Any = None,
    expect: str | None = None,
    root: str | PathLike[str] | None = None,
    run_code: bool = False,
    verify_timeout: float | None = None,
) -> Audit:
    """For a domain that is not installed, give `domain` and `verifier` as they went to `solve`.

    A bare function gets the saved problem as JSON data. For a model, give a `Verifier`.
    """
    data, beside = _saved(result)
    saved = as_result(Saved, data, "the result")
    if domain is None and verifier is None:
        checker = installed_verifier(saved)
    elif domain is None and verifier != "replay":
        checker = as_verifier(verifier, Any)
    else:
        checker = _domain_verifier(saved, domain, verifier)
    return await audit(
        saved,
        checker,
        expect=expect,
        root=Path(root) if root else None,
        beside=beside,
        run_code=run_code,
        timeout=verify_timeout,
    )


def installed_verifier(saved: Saved) -> Verifier[Any] | None:
    """The adapter is imported only for a certificate whose domain has no verifier entry point."""
    found = load_verifier(saved.domain)
    if not found and saved.certificate is not None and saved.domain in domain_names():
        return _domain_verifier(saved, saved.domain, None)
    return found


def _domain_verifier(saved: Saved, domain: Any, verifier: Any) -> Verifier[Any] | None:
    from reason_tree.run.controller import verifier_of
    from reason_tree.run.domains import as_domain

    named = as_domain(domain, Any, verifier)
    if named.name != saved.domain:
        message = f"the result is of the domain {saved.domain!r}, not {named.name!r}"
        raise InputError(message, "usage", "domain")
    return verifier_of(named)


def _saved(result: Any) -> tuple[Any, Path]:
    if isinstance(result, Result | dict):
        return jsonable(result), Path()
    (_, data), *rest = read_objects(str(result))
    if rest:
        raise InputError(f"{result} holds many results; give one at a time")
    return data, Path(result).parent
