def mean(values):
    return sum(values) / len(values)


def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 0:
        return mean(ordered[middle - 1 : middle + 1])
    return ordered[middle]
