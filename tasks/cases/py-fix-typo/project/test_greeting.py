from greeting import greet

assert greet("lake") == "Hello, lake"
assert greet("hill") == "Hello, hill"
print("ok")
