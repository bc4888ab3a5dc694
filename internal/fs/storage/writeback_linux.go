package storage

import "golang.org/x/sys/unix"

// BeginSync implements [SyncBeginner].
func (f *syncingFile) BeginSync() {
	_ = unix.SyncFileRange(int(f.file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // Close reports what fails to be written
}
