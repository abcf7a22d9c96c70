# Prints the largest of the numbers on standard input.
sort -n | tail -n 1
