package render

import (
	"bytes"
	"io"
)

// jsonArray turns whole lines of JSON into the items of an array.
type jsonArray struct {
	out      io.Writer
	hasItems bool
	text     []byte
}

func (a *jsonArray) Write(lines []byte) (int, error) {
	a.text = a.text[:0]
	for line := range bytes.Lines(lines) {
		before := ",\n"
		if !a.hasItems {
			before, a.hasItems = "[\n", true
		}
		a.text = append(append(a.text, before...), line[:len(line)-1]...)
	}
	_, err := a.out.Write(a.text)
	return len(lines), err
}

func (a *jsonArray) Close() error {
	end := "\n]\n"
	if !a.hasItems {
		end = "[]\n"
	}
	_, err := io.WriteString(a.out, end)
	return err
}

// closedBy is rows whose output needs an end of its own.
type closedBy struct {
	Rows
	end io.Closer
}

func (c closedBy) Close() error {
	if err := c.Rows.Close(); err != nil {
		return err
	}
	return c.end.Close()
}
