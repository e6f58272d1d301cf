// Package campaign drives the reconciler through random histories of edits and faults, on a simulated clock,
// and checks that it keeps its promises in each. docs/fault-campaign.md describes the method.
package campaign
