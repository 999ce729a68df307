// Command owntest is hopcheck with a team's own upgrade tests.
package main

import (
	"github.com/hopcheck/hopcheck/cli"
	"github.com/hopcheck/hopcheck/suites"
)

func main() {
	cli.Main(cli.Options{Tests: []suites.Test{monitoringStaysCalm(), routerKeepsReplicas()}})
}
