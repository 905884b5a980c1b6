package main

import (
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/spec"
)

// exitStatus is the error by which a command that has printed its result ends.
// Any other error is printed, and ends in statusBadInput.
type exitStatus int

const (
	statusHolds exitStatus = iota
	statusViolation
	statusBadInput
	statusUndecided
)

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

func statusOf(verdict spec.Verdict) exitStatus {
	switch verdict {
	case spec.Valid:
		return statusHolds
	case spec.Invalid:
		return statusViolation
	default:
		return statusUndecided
	}
}

// and returns the status of two results together.
func (s exitStatus) and(other exitStatus) exitStatus {
	rising := []exitStatus{statusHolds, statusUndecided, statusViolation, statusBadInput}
	return rising[max(slices.Index(rising, s), slices.Index(rising, other))]
}
