package keeper

import (
	"hash/fnv"
	"os"
	"strconv"
)

// A tag is a number that names an owner and one of its keepers. Where the system allows, all that
// the keeper starts carries it, even with no variables left. Since it is on the process itself, and
// not in a list of ids, neither a reused id nor a reboot can make a stranger pass for the owner's.
//
// From the top, its bits are 01, 40 of a hash of the owner, and 22 of the keeper's process id.
type tag uint64

const pidBits = 22 // Linux gives out no larger id

func tagOf(mark string, keeper int) tag {
	hash := fnv.New64a()
	// Every user can read a tag, and another user's run may have the same folder in a container.
	hash.Write([]byte(strconv.Itoa(os.Getuid()) + " " + mark))
	const ownerMask = 1<<40 - 1
	return tag(1<<62 | hash.Sum64()&ownerMask<<pidBits | uint64(keeper))
}

func (t tag) sameOwner(other tag) bool { return t>>pidBits == other>>pidBits }
