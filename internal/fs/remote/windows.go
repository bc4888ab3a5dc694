package remote

import "sync"

// windowBytes takes about as long to arrive as a request takes to begin.
const windowBytes = 512 << 10

// windows serves small reads from a few larger ones. The streams of a row group are small, and lie side by side.
type windows struct {
	mu     sync.Mutex
	recent [4]window
	next   int // the one to replace
}

type window struct {
	start int64
	data  []byte
}

// read fills p, which is smaller than a window, from within a file of some size.
func (w *windows) read(p []byte, offset, size int64, fetch func([]byte, int64) error) error {
	if w.find(p, offset) {
		return nil
	}

	start := max(min(offset, size-windowBytes), 0) // a footer is read from its end
	data := make([]byte, min(windowBytes, size-start))
	if err := fetch(data, start); err != nil {
		return err
	}
	copy(p, data[offset-start:])

	w.mu.Lock()
	defer w.mu.Unlock()
	w.recent[w.next], w.next = window{start, data}, (w.next+1)%len(w.recent)
	return nil
}

func (w *windows) find(p []byte, offset int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, held := range w.recent {
		if from := offset - held.start; from >= 0 && from+int64(len(p)) <= int64(len(held.data)) {
			copy(p, held.data[from:])
			return true
		}
	}
	return false
}
