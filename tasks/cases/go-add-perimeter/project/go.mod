module rectangle

go 1.18
