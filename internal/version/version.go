// Package version knows flow's own version, and reads semver constraints as Terraform does.
package version

import (
	"fmt"
	"regexp"

	"github.com/Masterminds/semver/v3"
)

// Flow is this version of flow. A release is the commit with the tag "v" + Flow; scripts/release reads this line.
const Flow = "0.1.0"

// CheckConstraint says why a constraint is not one.
func CheckConstraint(constraint string) error {
	_, err := parse(constraint)
	return err
}

// Satisfies says whether a version meets a constraint. An empty constraint accepts all.
func Satisfies(version, constraint string) (bool, error) {
	if constraint == "" {
		return true, nil
	}
	c, err := parse(constraint)
	if err != nil {
		return false, err
	}
	v, err := semver.NewVersion(version)
	if err != nil {
		return false, fmt.Errorf("%q is not a semantic version", version)
	}
	return c.Check(v), nil
}

func parse(constraint string) (*semver.Constraints, error) {
	// In Terraform "~> 1.2" lets the minor version rise; in the library it does not.
	twoParts := regexp.MustCompile(`~>\s*v?(\d+)\.(\d+)($|[\s,|])`)
	c, err := semver.NewConstraint(twoParts.ReplaceAllString(constraint, ">= $1.$2, $1.x$3"))
	if err != nil {
		return nil, fmt.Errorf(`%q is not a version constraint such as ">= 1.2.0"`, constraint)
	}
	// Tools ship prereleases, and a newer one meets a minimum.
	c.IncludePrerelease = true
	return c, nil
}

// Check says why a version is not a whole semantic version.
func Check(version string) error {
	if _, err := semver.StrictNewVersion(version); err != nil {
		return fmt.Errorf("%q is not a semantic version such as 1.2.0", version)
	}
	return nil
}

// Compare orders two versions that have passed Check.
func Compare(a, b string) int { return semver.MustParse(a).Compare(semver.MustParse(b)) }
