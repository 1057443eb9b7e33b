"""The Game of 24 as an Inspect AI task. Run: inspect eval inspect_task.py --model PROVIDER/NAME"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer, stderr
from inspect_ai.solver import generate

from reason_tree import Scorer

HANDS = [[3, 3, 8, 8], [4, 7, 8, 8], [1, 1, 1, 1]]
PROMPT = (
    "Make 24 from {numbers}, using each number once, with + - * / and brackets. "
    'Put the expression, or "no solution", in <answer> tags.'
)


@scorer(metrics=[accuracy(), stderr()])
def verified(domain, **options):
    """For any domain. Each sample keeps its problem in its metadata, and needs no target."""
    verifier = Scorer(domain, **options)

    async def score(state, target):
        found = await verifier.score_async(state.metadata["problem"], state.output.completion)
        return Score(
            value=CORRECT if found.reward else INCORRECT,
            answer=found.result.answer_text,
            explanation=found.feedback,
            metadata={"outcome": found.outcome},
        )

    return score


@task
def game_of_24():
    samples = [
        Sample(input=PROMPT.format(numbers=hand), metadata={"problem": {"numbers": hand}})
        for hand in HANDS
    ]
    return Task(dataset=samples, solver=generate(), scorer=verified("arithmetic"))
