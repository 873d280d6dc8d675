// Package value holds the language's types, and moves values between
// expressions and the world outside: programs, agents and JSON.
package value

import (
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"
)

// cty normalises every string to NFC, which would turn the name of a file with
// a decomposed accent into the name of no file. So whatever NFC would change
// enters an expression as a stand-in that NFC leaves alone, and is restored on
// the way out. Text that is already normal, which is nearly all, is untouched.
const (
	// runeShift moves a character of planes 0 to 2 into the unassigned planes 4 to 6.
	runeShift, shiftedPlanes = 0x40000, 0x30000
	// byteBase plus a byte that is not UTF-8 is a private-use character.
	byteBase = 0x10FF00
)

// Text returns a string value from which [Bytes] gives back exactly s.
func Text(s string) cty.Value { return cty.StringVal(protect(s, true)) }

// Bytes returns the content of a string value.
func Bytes(v cty.Value) string { return Restore(v.AsString()) }

// Restore is [Bytes] for text that quotes string values, or is the key of a map.
func Restore(s string) string { return restore(s, true) }

func isShifted(r rune) bool { return r >= runeShift && r < runeShift+shiftedPlanes }
func isByte(r rune) bool    { return r >= byteBase+utf8.RuneSelf }

// mayHoldStandIn looks for the first bytes of the stand-ins' encodings.
func mayHoldStandIn(s string) bool {
	return strings.IndexByte(s, 0xF1) >= 0 || strings.IndexByte(s, 0xF4) >= 0
}

// protect replaces what cty would alter. JSON cannot hold a stray byte, so there
// the stand-in itself is kept, and raw is false.
func protect(s string, raw bool) string {
	startsSegment := func(s string) bool { return s == "" || norm.NFC.PropertiesString(s).BoundaryBefore() }
	if utf8.ValidString(s) && !mayHoldStandIn(s) && startsSegment(s) && norm.NFC.IsNormalString(s) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		segment := s[:segmentLength(s)]
		s = s[len(segment):]
		// A leading mark would combine with whatever a template puts before it.
		stable := utf8.ValidString(segment) && startsSegment(segment) && norm.NFC.IsNormalString(segment)
		for segment != "" {
			r, size := utf8.DecodeRuneInString(segment)
			switch {
			case r == utf8.RuneError && size == 1, isShifted(r), raw && isByte(r):
				for _, b := range []byte(segment[:size]) {
					out.WriteRune(byteBase + rune(b))
				}
			case !stable && r >= utf8.RuneSelf && r < shiftedPlanes:
				out.WriteRune(runeShift + r)
			default:
				out.WriteRune(r)
			}
			segment = segment[size:]
		}
	}
	return out.String()
}

// segmentLength measures the first character of s with the marks that follow it.
func segmentLength(s string) int {
	_, length := utf8.DecodeRuneInString(s)
	for length < len(s) && s[length] >= utf8.RuneSelf {
		r, size := utf8.DecodeRuneInString(s[length:])
		if r == utf8.RuneError || norm.NFC.PropertiesString(s[length:]).BoundaryBefore() {
			break
		}
		length += size
	}
	return length
}

func restore(s string, raw bool) string {
	if !mayHoldStandIn(s) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for _, r := range s {
		switch {
		case isShifted(r):
			out.WriteRune(r - runeShift)
		case raw && isByte(r):
			out.WriteByte(byte(r - byteBase))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
