from square import square

assert square(3) == 9
assert square(-4) == 16
print("ok")
