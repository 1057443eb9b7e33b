# Checkable: the check integrates numerically. The answer is pi^2 - 4, about 5.870.
question: |
  What is the integral of x^2 sin(x) from 0 to pi? Answer with one number, to three decimals.
step: Integrate by parts once, or evaluate one term at the limits.
criteria: Are the signs and the limits right?
check: python3 checks.py definite-integral
