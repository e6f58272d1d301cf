package main

import "testing"

func TestEveryPatchStillFitsTheCode(t *testing.T) {
	if _, err := patched("../../.."); err != nil {
		t.Fatal(err)
	}
}
