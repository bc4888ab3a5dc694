package ledger

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// The name of each file that a load writes starts with a stem, after any bucket's number. Format version 3 had no ledger, and its stem was only a
// digest of all the stored bytes of a run's inputs.
const (
	stemPrefix, stemDigits       = "skep-load-", 16
	oldStemPrefix, oldStemDigits = "skep-", 32
)

// NewStem returns the stem for a source's files that no entry has taken.
func NewStem(s Source, isTaken func(stem string) bool) string {
	id := s.ID()
	for isTaken(stemPrefix + id) {
		id = Digest(id)
	}
	return stemPrefix + id
}

// StemOf returns the stem of a file's name, or "" if no load has written it.
func StemOf(name string) string {
	if bucket, rest, _ := strings.Cut(name, "."); strings.Trim(bucket, "0123456789_") == "" {
		name = rest
	}
	return cmp.Or(leading(name, stemPrefix, stemDigits), leading(name, oldStemPrefix, oldStemDigits))
}

func leading(name, prefix string, digits int) string {
	rest, found := strings.CutPrefix(name, prefix)
	if !found || len(rest) < digits || strings.Trim(rest[:digits], "0123456789abcdef") != "" {
		return ""
	}
	return name[:len(prefix)+digits]
}

// IsOldStem reports whether a stem is one of format version 3.
func IsOldStem(stem string) bool { return stem != "" && !strings.HasPrefix(stem, stemPrefix) }

// OldStems returns the inputs that each stem of format version 3 may stand for: one file, or all that a pattern matched
// before the later ones had arrived. It takes the SHA-256 of each file's stored bytes.
func OldStems(files []File, sums []string) map[string][]File {
	const maxRuns = 2000 // each costs a digest of all its files' digests

	runs := map[string][]File{}
	var digests []string
	for i, sum := range sums {
		runs[oldStemPrefix+sum[:oldStemDigits]] = files[i : i+1]

		at, _ := slices.BinarySearch(digests, sum)
		digests = slices.Insert(digests, at, sum)
		if i > 0 && len(files)-i <= maxRuns {
			digest := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(digests, ""))))
			runs[oldStemPrefix+digest[:oldStemDigits]] = files[:i+1]
		}
	}
	return runs
}
