// Package conformance checks the project against programs that others wrote: cfn-lint, moto and the AWS CLI.
// Its tests have the build tag conformance; `make conformance` fetches the programs and runs them.
package conformance
