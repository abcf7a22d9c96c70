module larger

go 1.18
