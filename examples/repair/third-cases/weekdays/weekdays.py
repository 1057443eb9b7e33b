from datetime import timedelta


def add_working_days(day, count):
    while count > 0:
        day += timedelta(days=1)
        if day.weekday() < 6:
            count -= 1
    return day
