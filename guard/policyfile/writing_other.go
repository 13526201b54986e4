//go:build !linux

package policyfile

// beingWritten cannot be known here, so the file only has to settle.
func beingWritten(string) bool { return false }
