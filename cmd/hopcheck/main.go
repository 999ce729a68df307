// Command hopcheck upgrades OpenShift clusters, asserts that they converge, and names the cause when they do not.
package main

import "github.com/hopcheck/hopcheck/cli"

func main() { cli.Main(cli.Options{}) }
