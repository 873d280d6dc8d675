package version

import "testing"

func TestSatisfies(t *testing.T) {
	for _, test := range []struct {
		version, constraint string
		want                bool
	}{
		{"1.5.0", "~> 1.2", true},
		{"1.1.9", "~> 1.2", false},
		{"2.0.0", "~> 1.2", false},
		{"0.5.0", "~> 0.1, != 0.4.0", true},
		{"1.2.9", "~> 1.2.3", true},
		{"1.3.0", "~> 1.2.3", false},
		{"0.161.0-alpha.3", ">= 0.160.1", true},
		{"2.1.295", ">= 2.1.296", false},
	} {
		if got, err := Satisfies(test.version, test.constraint); got != test.want || err != nil {
			t.Errorf("%s against %s: %v, %v", test.version, test.constraint, got, err)
		}
	}
}
