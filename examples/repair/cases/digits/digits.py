def digit_sum(number):
    total = 0
    while number >= 1:
        total += number % 10
        number /= 10
    return total
