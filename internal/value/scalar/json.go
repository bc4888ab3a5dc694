package scalar

import "strings"

// AppendJSONString prints UTF-8 text in double quotes, escaped as Hive escapes it, which is also valid JSON.
func AppendJSONString(dst, text []byte) []byte {
	return append(AppendJSONEscaped(append(dst, '"'), text), '"')
}

// AppendJSONEscaped is AppendJSONString without the quotes.
func AppendJSONEscaped(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	copied := 0
	for at, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, copied = append(dst, text[copied:at]...), at+1
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(dst, text[copied:]...)
}
