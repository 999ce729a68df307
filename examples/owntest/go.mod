module example.com/owntest

go 1.26.0
