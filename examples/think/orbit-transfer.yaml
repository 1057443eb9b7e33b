# Checkable: the check applies the vis-viva equation. The answer is about 3.89.
question: |
  A satellite moves from a circular orbit of radius 6678 km to one of radius 42164 km in the same
  plane, by a Hohmann transfer. Earth's gravitational parameter is 398600 km^3/s^2. What is the
  total change of speed? Answer with one number, in km/s, to two decimals.
step: Work out one speed, or one burn.
criteria: Is the formula the right one, with the right radius, and is the arithmetic right?
check: python3 checks.py orbit-transfer
