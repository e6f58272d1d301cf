// Package upgrade checks that what was released keeps working: the objects and stacks that a release's own binary
// stored, its flags, its chart values, its manifests and its Go API.
//
// releases.txt lists the released commits. The tests have the build tag upgrade, because they need the git
// history; `make test-upgrade` builds each release from it and runs them.
package upgrade
