package work

import "golang.org/x/sys/unix"

// bornAt returns when a folder was made. If the file system does not keep that, it returns when it was last modified.
func bornAt(path string, stat *unix.Stat_t) int64 {
	var more unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &more)
	if err != nil || more.Mask&unix.STATX_BTIME == 0 {
		return stat.Mtim.Nano()
	}
	return more.Btime.Sec*1e9 + int64(more.Btime.Nsec)
}
