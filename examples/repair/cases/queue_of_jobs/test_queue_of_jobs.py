from queue_of_jobs import Jobs


def test_1():
    jobs = Jobs()
    jobs.submit("a")
    jobs.submit("b")
    assert jobs.take() == "a"


def test_2():
    assert Jobs().take() is None
