def say(number):
    if number % 3 == 0:
        return "Fizz"
    if number % 15 == 0:
        return "FizzBuzz"
    if number % 5 == 0:
        return "Buzz"
    return str(number)
