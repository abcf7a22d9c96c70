# Prints the largest of the numbers on standard input.
sort | tail -n 1
