from prices import format_price


def label(name, cents):
    return name + ": " + format_price(cents)
