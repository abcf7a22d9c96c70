from stats import mean, median

assert mean([1, 2, 6]) == 3
assert median([9, 1, 5]) == 5
assert median([4, 1, 3, 2]) == 2.5
assert median([10, 20]) == 15
print("ok")
