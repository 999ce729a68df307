module example.com/ownspec

go 1.26.8

require github.com/hopcheck/hopcheck v0.0.0

// In your own module, leave this out and run `go mod tidy`.
replace github.com/hopcheck/hopcheck => ../..
