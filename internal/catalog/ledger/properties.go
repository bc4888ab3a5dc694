package ledger

import (
	"maps"
	"strconv"
	"strings"
)

// A text is kept in properties, since those outlive another program's rewriting of the files.
const (
	propertyPrefix = "skep-loads."
	// maxProperty is the length that every schema of the metastore can hold.
	maxProperty = 4000
)

func propertyName(n int) string { return propertyPrefix + strconv.Itoa(n) }

// In returns the text that some properties hold.
func In(properties map[string]string) string {
	var text strings.Builder
	for n := 0; properties[propertyName(n)] != ""; n++ {
		text.WriteString(properties[propertyName(n)])
	}
	return text.String()
}

// Put stores a text in some properties, in place of theirs. It reports whether that has changed them.
func Put(properties map[string]string, text string) bool {
	if In(properties) == text {
		return false
	}

	Remove(properties)
	for n := 0; text != ""; n++ {
		length := min(len(text), maxProperty)
		properties[propertyName(n)], text = text[:length], text[length:]
	}
	return true
}

// Remove takes the text out of some properties.
func Remove(properties map[string]string) {
	maps.DeleteFunc(properties, func(key, _ string) bool { return strings.HasPrefix(key, propertyPrefix) })
}
