// Package regressions has a test for each of the bugs that hopcheck was founded on. Each runs with
// the built-in scenario of its name, and each is a file to copy for a bug of your own.
package regressions

import (
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/suites"
)

// All gives the tests, for suites.Options. The hopcheck command has them already.
func All() []suites.Test {
	return []suites.Test{bornIn41(), hostedVirtOperator(), masterDrain(), proxyOSUpdate(), registryStorage()}
}

// goesTo reports whether a hop goes to a minor or a later one.
func goesTo(hop suites.Hop, x, y int) bool {
	version, err := release.Parse(hop.Target().Release(hop.Snapshot()).Version)
	// A release image has no version until the cluster has fetched it. Few are older than a founding bug.
	return err != nil || version.Minor().AtLeast(x, y)
}
