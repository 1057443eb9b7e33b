# Checkable: the check tests an answer against each clue. The answer is baker, pilot, nurse.
question: |
  A baker, a nurse and a pilot live in houses 1, 2 and 3, from left to right. One keeps a cat,
  one a dog and one a fish.
  1. The cat lives just left of the pilot.
  2. The nurse does not keep the cat.
  3. The fish lives in house 3.
  4. The pilot does not keep the fish.
  Who lives where? Answer with the three trades from left to right, separated by commas.
step: Use one clue to place or rule out one person or pet.
criteria: Does it follow from the clues, and contradict none of them?
check: python3 checks.py logic-grid
