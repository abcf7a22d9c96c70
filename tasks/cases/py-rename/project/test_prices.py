from label import label
from prices import format_price

assert format_price(250) == "$2.50"
assert label("tea", 99) == "tea: $0.99"
print("ok")
