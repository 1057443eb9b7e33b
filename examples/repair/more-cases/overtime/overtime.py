def weekly_pay(hours, rate):
    extra = max(0, hours - 41)
    return (hours - extra) * rate + extra * rate * 1.5
