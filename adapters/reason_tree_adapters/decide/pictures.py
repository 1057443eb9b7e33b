"""A decision, drawn: its timeline, its review and its assumptions."""

from datetime import UTC, datetime
from typing import Literal

from reason_tree.contract import Bars, Picture, Result, Span, Table, Text, TreeNode
from reason_tree_adapters.decide.collisions import Needs
from reason_tree_adapters.decide.problem import Decision, Period


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node and node.parent != 0:
        return []
    decision, details = Decision.model_validate(result.problem), result.details
    if node:
        alone = decision.model_copy(
            update={"options": {node.action: decision.options[node.action]}}
        )
        return [*([Text(node.state, node.action)] if node.state else []), *_timeline(alone)]
    facts = [f"{number}. {fact.text}" for number, fact in enumerate(decision.facts, 1)]
    pictures: list[Picture] = [Text("\n".join(facts), "Facts")] if facts else []
    pictures += _timeline(decision)
    if review := details.get("review"):
        columns = ["option", "fact", "risk", "finding", "severity"]
        rows = [[str(pair[column] or "skipped") for column in columns] for pair in review]
        titles = ["Option", "Fact", "The advocate admits", "The skeptic finds", "Severity"]
        pictures.append(Table(titles, rows, "The model's review"))
    if rationale := details.get("rationale"):
        pictures.append(Text(rationale, "The model's rationale"))
    if assumptions := details.get("assumptions"):
        pictures.append(Text("\n".join(f"- {each}" for each in assumptions), "Assumptions"))
    return pictures


def _timeline(decision: Decision) -> list[Bars]:
    needs = {f"fact {number}": fact.period for number, fact in enumerate(decision.facts, 1)}
    rows = [(name, [_span(it, "solid", "the fact's need")]) for name, it in needs.items() if it]
    periods = [period for period in needs.values() if period]
    index = Needs(decision)
    for name, option in decision.options.items():
        effects = [effect.period for effect in option.effects if effect.period]
        spans = [_span(period, "muted", "what the option breaks") for period in effects]
        for hit in index.collisions(name):
            why = f'breaks "{hit.need}", which fact {hit.fact} needs'
            spans += [_span(hit.period, "clash", why)] if hit.period else []
        rows.append((name, spans))
        periods += effects
    moments = sorted({moment for period in periods for moment in period})
    if len(moments) < 2:
        return []
    zone = "UTC" if moments[0].tzinfo else ""
    return [Bars(_seconds(moments[0]), _seconds(moments[-1]), rows, title="Timeline", zone=zone)]


def _span(period: Period, kind: Literal["solid", "muted", "clash"], label: str) -> Span:
    return Span(_seconds(period.start), _seconds(period.end), kind, label)


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
