package jsondoc

import "bytes"

// About what decoding takes, in bytes.
const (
	costPerByte   = 3   // the text, the decoder's buffer and the strings
	costPerValue  = 48  // a place in a list or a map, and a boxed value
	costPerObject = 340 // the smallest map

	// MaxCostPerByte is the most that Cost gives for one byte of JSON that holds no braces in its strings.
	MaxCostPerByte = 132
)

// Cost estimates the memory that JSON takes once decoded, which for small objects is fifty times
// its length. It does not parse, so the costs of a text's pieces add up to the cost of the whole,
// and punctuation inside strings counts too.
func Cost(text []byte) int64 {
	objects := int64(bytes.Count(text, []byte("{")))
	values := int64(bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("[")))
	return costPerByte*int64(len(text)) + costPerValue*values + costPerObject*objects
}
