//go:build linux

package shorttest

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
)

// answers are the results of one round of work.
type answers struct{ integer, float, vector uint64 }

// rightAnswers are constants, since a processor that is always wrong would agree with itself.
// They were computed apart from this code, with Python's integers, fractions and zlib, and with OpenSSL.
var rightAnswers = answers{integer: 0x64a47b54798768e0, float: 0x0890deab8651cde8, vector: 0xa4437b80b4412b20}

const (
	steps     = 20_000
	textBytes = 128 << 10
)

// newRound returns a function that allocates nothing, so that the garbage collector does not colour the speed.
func newRound() (func() answers, error) {
	text := make([]byte, textBytes)
	for i := range text {
		text[i] = byte(i % 251)
	}
	block, err := aes.NewCipher(text[:32])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	sealed := make([]byte, 0, textBytes+gcm.Overhead())
	return func() answers {
		return answers{
			integer: integerWork(),
			float:   floatWork(),
			vector:  digests(gcm.Seal(sealed, text[:gcm.NonceSize()], text, nil)),
		}
	}, nil
}

// integerWork multiplies and divides at 128 bits. Every step goes into the answer.
func integerWork() (sum uint64) {
	const prime = 1<<64 - 59
	x := uint64(3)
	for i := range uint64(steps) {
		high, low := bits.Mul64(x, x)
		low, carry := bits.Add64(low, i, 0)
		x = bits.Rem64(high+carry, low, prime)
		sum = (bits.RotateLeft64(sum, 7) ^ x) + uint64(bits.OnesCount64(x))
	}
	return sum
}

// floatWork follows the logistic map, which magnifies any error. It uses only operations whose
// results IEEE 754 fixes to the last bit, and the conversion keeps the compiler from fusing two.
func floatWork() (sum uint64) {
	x := 0.3
	for range steps {
		next := float64(3.9 * x * (1 - x))
		quotient := math.Sqrt(next) / (1 + x)
		sum = bits.RotateLeft64(sum, 7) + math.Float64bits(math.FMA(next, quotient, x))
		x = next
	}
	return sum
}

// digests, like AES-GCM, run on the vector and cryptographic units where the processor has them.
func digests(data []byte) uint64 {
	short, long := sha256.Sum256(data), sha512.Sum512(data)
	return binary.BigEndian.Uint64(short[:]) ^ binary.BigEndian.Uint64(long[:]) ^ uint64(crc32.ChecksumIEEE(data))
}
