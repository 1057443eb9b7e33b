# Small projects with a bug each. The search never sees `hidden_tests`: they grade its patch.
# The bugs, their kinds and the tests are model-written, and no template was tuned on them.
- project: leap_year
  bug: constant
  hidden_tests: |
    from leap_year import is_leap
    def test_hidden():
        assert is_leap(2400)
        assert not is_leap(1800)
        assert not is_leap(3000)
        assert not is_leap(2200)
- project: middle
  bug: off by one
  hidden_tests: |
    from middle import median
    def test_hidden():
        assert median([1, 5, 9, 20, 21, 40]) == 14.5
        assert median([7]) == 7
- project: run_length
  bug: missing statement
  hidden_tests: |
    from run_length import encode
    def test_hidden():
        assert encode("xxxyyx") == [("x", 3), ("y", 2), ("x", 1)]
- project: caesar
  bug: operator
  hidden_tests: |
    from caesar import shift
    def test_hidden():
        assert shift("hello", 13) == "uryyb"
        assert shift("a", -1) == "z"
- project: account
  bug: name
  hidden_tests: |
    from account import Account
    def test_hidden():
        a, b = Account(5), Account(7)
        a.transfer(b, 5)
        assert (a.balance, b.balance) == (0, 12)
- project: word_count
  bug: missing call
  hidden_tests: |
    from word_count import word_counts
    def test_hidden():
        assert word_counts("GO go Go x") == {"go": 3, "x": 1}
        assert word_counts("") == {}
- project: primes
  bug: early return
  hidden_tests: |
    from primes import is_prime
    def test_hidden():
        assert not is_prime(25)
        assert not is_prime(49)
        assert is_prime(97)
        assert not is_prime(4)
- project: intervals
  bug: missing bound
  hidden_tests: |
    from intervals import merge
    def test_hidden():
        assert merge([(0, 10), (1, 2), (3, 12), (20, 21)]) == [[0, 12], [20, 21]]
        assert merge([(1, 5), (2, 3)]) == [[1, 5]]
- project: mean
  bug: missing guard
  hidden_tests: |
    from mean import average
    def test_hidden():
        assert average([-2, -4]) == -3
        assert average([]) == 0
        assert average([0, 1]) == 0.5
- project: temperature
  bug: brackets
  hidden_tests: |
    from temperature import to_celsius
    def test_hidden():
        assert to_celsius(-40) == -40
        assert to_celsius(50) == 10
- project: chunks
  bug: off by one
  hidden_tests: |
    from chunks import chunked
    def test_hidden():
        assert chunked([1], 3) == [[1]]
        assert chunked([], 2) == []
        assert chunked("abcdefg", 3) == ["abc", "def", "g"]
- project: ranking
  bug: missing argument
  hidden_tests: |
    from ranking import top
    def test_hidden():
        assert top({"x": 9, "y": 1, "z": 5, "w": 7}, 3) == ["x", "w", "z"]
- project: roman
  bug: comparison
  hidden_tests: |
    from roman import from_roman
    def test_hidden():
        assert from_roman("XCIX") == 99
        assert from_roman("XXVIII") == 28
- project: duration
  bug: table of constants
  hidden_tests: |
    from duration import parse
    def test_hidden():
        assert parse("2h 1m") == 7260
- project: grid
  bug: swapped indices
  hidden_tests: |
    from grid import transpose
    def test_hidden():
        assert transpose([[1, 2, 3], [4, 5, 6]]) == [[1, 4], [2, 5], [3, 6]]
- project: fizz
  bug: order of branches
  hidden_tests: |
    from fizz import say
    def test_hidden():
        assert say(45) == "FizzBuzz"
        assert say(9) == "Fizz"
        assert say(18) == "Fizz"
- project: largest
  bug: initial value
  hidden_tests: |
    from largest import largest
    def test_hidden():
        assert largest([-50, -70]) == -50
        assert largest([0]) == 0
- project: unique
  bug: missing statement
  hidden_tests: |
    from unique import without_repeats
    def test_hidden():
        assert without_repeats("banana") == ["b", "a", "n"]
- project: postage
  bug: two bugs
  hidden_tests: |
    from postage import letter_price, parcel_price
    def test_hidden():
        assert letter_price(20) == 1
        assert letter_price(90) == 2
        assert parcel_price(10) == 25
- project: digits
  bug: sibling operator
  hidden_tests: |
    from digits import digit_sum
    def test_hidden():
        assert digit_sum(99999) == 45
        assert digit_sum(1000) == 1
- project: queue_of_jobs
  bug: wrong end
  hidden_tests: |
    from queue_of_jobs import Jobs
    def test_hidden():
        jobs = Jobs()
        jobs.submit(3)
        jobs.submit(1)
        jobs.submit(2)
        assert [jobs.take(), jobs.take(), jobs.take()] == [3, 1, 2]
- project: anagram
  bug: wrong idea
  hidden_tests: |
    from anagram import are_anagrams
    def test_hidden():
        assert are_anagrams("aabb", "abab")
        assert not are_anagrams("a", "aa")
- project: ordinal
  bug: missing case
  hidden_tests: |
    from ordinal import ordinal
    def test_hidden():
        assert ordinal(12) == "12th"
        assert ordinal(103) == "103rd"
- project: settings
  bug: shared value
  hidden_tests: |
    from settings import configure
    def test_hidden():
        configure({"x": 1})
        assert configure({"y": 2}) == {"retries": 3, "y": 2}
