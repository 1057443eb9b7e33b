from random import Random


def school(seed, classes=6, days=5, hours=5):
    """Every class and teacher is at a lesson in every period. It is built from a timetable."""
    rng, lessons = Random(seed), []
    for _ in range(days):
        lengths = [2] * (hours // 2) + [1] * (hours % 2)
        for length in lengths:
            teachers = rng.sample(range(classes), classes)
            for pupils, teacher in enumerate(teachers):
                parts = [1, 1] if length == 2 and rng.random() < 0.3 else [length]
                lessons += [(part, [f"class {pupils}", f"teacher {teacher}"]) for part in parts]
    rng.shuffle(lessons)
    person = {"zone": "UTC", "hours": f"Mon-Sun 08:00-{8 + hours:02}:00"}
    return {
        "zone": "UTC",
        "step": "1h",
        "window": {"from": "2027-01-04", "to": f"2027-01-{3 + days:02}"},
        "people": {who: person for _, present in lessons for who in present},
        "meetings": [
            {"name": f"lesson {index}", "duration": f"{length}h", "attendees": present}
            for index, (length, present) in enumerate(lessons)
        ],
    }


def exams(count):
    """Mycielski's graph: no three exams all share a student, yet `count - 1` hours are too few."""
    size, pairs = 2, [(0, 1)]
    for _ in range(count - 2):
        pairs += [(a, size + b) for pair in pairs for a, b in (pair, pair[::-1])]
        pairs += [(size + each, 2 * size) for each in range(size)]
        size = 2 * size + 1
    students = {f"student {a} {b}": (a, b) for a, b in pairs}
    return {
        "zone": "UTC",
        "step": "1h",
        "window": {"from": "2027-01-04T08:00", "to": f"2027-01-04T{7 + count:02}:00"},
        "people": {who: {"zone": "UTC", "hours": "Mon 08:00-20:00"} for who in students},
        "meetings": [
            {
                "name": f"exam {index}",
                "duration": "1h",
                "attendees": [who for who, pair in students.items() if index in pair],
            }
            for index in range(size)
        ],
    }
