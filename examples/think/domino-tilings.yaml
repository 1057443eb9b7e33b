# Checkable: the check counts the tilings one by one. The answer is 153.
question: In how many ways can 1 x 2 dominoes tile a 3 x 8 board? Answer with one whole number.
step: Set up a recurrence over the board's length, or work out its next values.
criteria: Is every case counted exactly once, and is the arithmetic right?
check: python3 checks.py domino-tilings
