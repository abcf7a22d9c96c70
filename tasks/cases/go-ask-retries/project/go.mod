module retry

go 1.18
