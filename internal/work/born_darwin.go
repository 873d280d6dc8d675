package work

import "golang.org/x/sys/unix"

// bornAt returns when a folder was made.
func bornAt(_ string, stat *unix.Stat_t) int64 { return stat.Btim.Nano() }
