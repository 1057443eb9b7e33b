"""OR-Tools CP-SAT as a proposer of timetables. Only `model` and `running` import it."""
