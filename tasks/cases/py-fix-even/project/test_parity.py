from parity import is_even

assert is_even(4)
assert is_even(0)
assert not is_even(7)
print("ok")
