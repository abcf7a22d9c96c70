from prices import fmt


def label(name, cents):
    return name + ": " + fmt(cents)
