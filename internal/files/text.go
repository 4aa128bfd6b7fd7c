package files

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText decodes content as UTF-8, or in the encoding that its byte-order mark specifies.
func DecodeText(content []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content) // invalid bytes become U+FFFD
	return string(text)
}
