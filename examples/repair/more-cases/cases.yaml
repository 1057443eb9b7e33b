# Small projects with a bug each. The search never sees `hidden_tests`: they grade its patch.
# The bugs, their kinds and the tests are model-written, and were sealed before any search ran on them.
- project: overtime
  bug: constant
  hidden_tests: |
    from overtime import weekly_pay
    def test_hidden():
        assert weekly_pay(41, 8) == 332
        assert weekly_pay(60, 12) == 840
        assert weekly_pay(0, 9) == 0
- project: pages
  bug: rounding
  hidden_tests: |
    from pages import page_count
    def test_hidden():
        assert page_count(0, 10) == 0
        assert page_count(7, 1) == 7
        assert page_count(31, 3) == 11
- project: initials
  bug: missing call
  hidden_tests: |
    from initials import initials
    def test_hidden():
        assert initials("") == ""
        assert initials("jean-luc  mcDonald") == "JM"
- project: clamp
  bug: swapped call
  hidden_tests: |
    from clamp import clamp
    def test_hidden():
        assert clamp(-3, 0, 10) == 0
        assert clamp(2, 2, 2) == 2
        assert clamp(9, -4, -1) == -1
- project: lookup
  bug: boundary
  hidden_tests: |
    from lookup import position
    def test_hidden():
        assert [position([2, 4, 6, 8], n) for n in (2, 4, 6, 8)] == [0, 1, 2, 3]
        assert position([], 1) == -1
        assert position([3], 3) == 0
        assert position([3], 9) == -1
- project: brackets
  bug: missing condition
  hidden_tests: |
    from brackets import balanced
    def test_hidden():
        assert balanced("")
        assert not balanced("(((")
        assert balanced("((()))")
- project: moving
  bug: off by one
  hidden_tests: |
    from moving import moving_sums
    def test_hidden():
        assert moving_sums([1, 2, 3], 3) == [6]
        assert moving_sums([5, 1, 2], 1) == [5, 1, 2]
        assert moving_sums([1, 1, 1, 1, 1, 1], 4) == [4, 4, 4]
- project: stock
  bug: operator
  hidden_tests: |
    import pytest
    from stock import Stock
    def test_hidden():
        stock = Stock()
        stock.add("a", 2)
        stock.add("a", 1)
        with pytest.raises(ValueError):
            stock.remove("a", 4)
        assert stock.remove("a", 3) == 0
- project: slug
  bug: wrong method
  hidden_tests: |
    from slug import slug
    def test_hidden():
        assert slug("  R2D2 & C3PO ") == "r2d2-c3po"
        assert slug("???") == ""
- project: luhn
  bug: constant
  hidden_tests: |
    from luhn import is_valid
    def test_hidden():
        assert is_valid("4539148803436467")
        assert [d for d in range(10) if is_valid(f"876{d}")] == [3]
- project: clock
  bug: missing wrap
  hidden_tests: |
    from clock import add_minutes
    def test_hidden():
        assert add_minutes(22, 0, 300) == (3, 0)
        assert add_minutes(12, 0, 660) == (23, 0)
- project: streak
  bug: missing statement
  hidden_tests: |
    from streak import longest_streak
    def test_hidden():
        assert longest_streak([1, 1, 1, 0, 1, 1, 0, 1]) == 3
        assert longest_streak([1] * 6) == 6
- project: invert
  bug: argument order
  hidden_tests: |
    from invert import by_value
    def test_hidden():
        assert by_value({1: "x", 2: "x", 3: "x"}) == {"x": [1, 2, 3]}
- project: shorten
  bug: off by one
  hidden_tests: |
    from shorten import shorten
    def test_hidden():
        assert shorten("abcdefgh", 5) == "ab..."
        assert shorten("abcde", 5) == "abcde"
        assert shorten("x" * 40, 20) == "x" * 17 + "..."
- project: triangle
  bug: connective
  hidden_tests: |
    from triangle import kind
    def test_hidden():
        assert kind(3, 2, 2) == "isosceles"
        assert kind(2, 3, 2) == "isosceles"
        assert kind(7, 7, 7) == "equilateral"
- project: change
  bug: order
  hidden_tests: |
    from change import coins
    def test_hidden():
        assert coins(30, [10, 25, 1, 5]) == [25, 5]
        assert coins(4, [2, 1]) == [2, 2]
- project: interest
  bug: precedence
  hidden_tests: |
    from interest import balance
    def test_hidden():
        assert balance(200, 5, 3) == 231.53
        assert balance(50, 7, 0) == 50
- project: versions
  bug: missing conversion
  hidden_tests: |
    from versions import is_newer
    def test_hidden():
        assert not is_newer("1.2", "1.2")
        assert not is_newer("2.9", "10.0")
        assert is_newer("1.2.1", "1.2")
- project: flatten
  bug: wrong method
  hidden_tests: |
    from flatten import flatten
    def test_hidden():
        assert flatten([[[1], []], [2, [3, [4]]]]) == [1, 2, 3, 4]
        assert flatten(["ab", ["c"]]) == ["ab", "c"]
- project: recent
  bug: wrong end
  hidden_tests: |
    from recent import Recent
    def test_hidden():
        recent = Recent(3)
        for name in "abcde":
            recent.visit(name)
        assert recent.visit("c") == ["d", "e", "c"]
- project: distance
  bug: name
  hidden_tests: |
    from distance import manhattan
    def test_hidden():
        assert manhattan((5, -2), (1, 6)) == 12
        assert manhattan((2, 9), (4, 1)) == 10
- project: percent
  bug: missing guard
  hidden_tests: |
    from percent import share
    def test_hidden():
        assert share(3, 0) == 0
        assert share(0, 5) == 0
        assert share(5, 5) == 100
- project: query
  bug: missing argument
  hidden_tests: |
    from query import parse
    def test_hidden():
        assert parse("t=YQ==&u=") == {"t": "YQ==", "u": ""}
- project: runner_up
  bug: missing call
  hidden_tests: |
    from runner_up import second_best
    def test_hidden():
        assert second_best([2, 2]) is None
        assert second_best([10, 50, 40, 30, 20]) == 40
        assert second_best([-1, -8, 100, 100, 100]) == -1
