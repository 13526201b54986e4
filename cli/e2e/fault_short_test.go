//go:build !long

package e2e

// long selects the full-size fault tests.
const long = false
