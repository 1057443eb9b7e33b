"""The domains, as an agent needs them described."""

import json
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from reason_tree.contract import Domain, File, InputError
from reason_tree.run.controller import verifier_of
from reason_tree.run.problems import options_of
from reason_tree.run.settings import LATER_OPTIONS, Settings
from reason_tree.trust.plugins import PluginError, domain_names, load_domain
from reason_tree.trust.serialization import is_model

MAX_EXAMPLE = 3000


def runs_code(domain: Domain[Any]) -> bool:
    verifier = verifier_of(domain)
    return bool(verifier and verifier.commands)


def why_off(domain: Domain[Any], run_code: bool) -> str | None:
    if run_code or not runs_code(domain):
        return None
    return f"{domain.name} runs code, so it is off unless the server is started with --run-code"


def why_withheld(name: str, option: FieldInfo, run_code: bool) -> str | None:
    marks = option.json_schema_extra if isinstance(option.json_schema_extra, dict) else {}
    if marks.get("writes"):
        return "it writes files, and the server writes none"
    if marks.get("runs") and not run_code:
        return "it runs a program, which needs the server to be started with --run-code"
    if {name, option.alias} & {*Settings.model_fields, "verifier", "answer"} - LATER_OPTIONS:
        return "its name is one of the controller's own"
    return None


def listing(run_code: bool) -> dict[str, Any]:
    entries = []
    for name in domain_names():
        try:
            entries.append(_entry(load_domain(name), run_code))
        except (PluginError, InputError) as error:
            entries.append({"name": name, "summary": None, "off": str(error)})
    return {"domains": entries}


def description(domain: Domain[Any], run_code: bool, scratch: Path) -> dict[str, Any]:
    model = options_of(domain)
    options = model.model_json_schema()
    for name, field in model.model_fields.items():
        if why_withheld(name, field, run_code):
            options["properties"].pop(field.alias or name, None)
    schema = example = None
    if is_model(domain.problem):
        schema = _files_as_paths(domain.problem.model_json_schema())
        examples = domain.examples(scratch) if domain.examples else ()
        dumped = (each.model_dump(mode="json", exclude_defaults=True) for each in examples)
        example = next((each for each in dumped if len(json.dumps(each)) <= MAX_EXAMPLE), None)
    described = {"problem": schema, "options": options, "example": _files_as_paths(example)}
    return _entry(domain, run_code) | described


def _entry(domain: Domain[Any], run_code: bool) -> dict[str, Any]:
    return {"name": domain.name, "summary": domain.summary, "off": why_off(domain, run_code)}


def _files_as_paths(data: Any) -> Any:
    """A result holds a file's path and digest. An agent gives the path alone."""
    if isinstance(data, list):
        return [_files_as_paths(item) for item in data]
    if not isinstance(data, dict):
        return data
    if set(File.model_fields) <= set(data.get("required") or ()):
        return {"type": "string", "description": "A path under the server's root."}
    if set(File.model_fields) <= set(data) and isinstance(data["path"], str):
        return data["path"]
    return {key: _files_as_paths(item) for key, item in data.items()}
