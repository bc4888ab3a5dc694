package function

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"io"
	"slices"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
)

var encodings = []Function{
	{"hex(x PRIMITIVE) STRING", "An integer in base 16, or two digits for each byte of a text.", toHex},
	{"unhex(digits STRING) BINARY", "The bytes that hex spells so. NULL if these are not digits.", rows(func(r *row) {
		r.buffer = append(append(r.buffer[:0], "0"[:len(r.bytes(0))%2]...), r.bytes(0)...)
		if data, err := hex.AppendDecode(r.out.Data, r.buffer); err == nil {
			r.setAppended(data)
		}
	})},
	{"base64(data BYTES) STRING", "The bytes in base64.", rows(func(r *row) { r.setAppended(base64.StdEncoding.AppendEncode(r.out.Data, r.bytes(0))) })},
	{"unbase64(text STRING) BINARY", "The bytes of a base64 text. Other characters are skipped.", rows(func(r *row) {
		r.buffer = slices.DeleteFunc(append(r.buffer[:0], r.bytes(0)...), func(c byte) bool { return !inBase64[c] })
		data, _ := scalar.AppendFromBase64(r.out.Data, r.buffer)
		r.setAppended(data)
	})},
	{"encode(text STRING, charset STRING) BINARY", "The text in a charset. Fails at a character that it lacks.", rowsWith(1, lookupCharset, encode)},
	{"decode(data BYTES, charset STRING) STRING", "The text of bytes in a charset.", rowsWith(1, lookupCharset, decode)},
	{"md5(data BYTES) STRING", "The MD5 digest.", sql("md5($0)")},
	{"sha1|sha(data BYTES) STRING", "The SHA-1 digest.", sql("sha1($0)")},
	{"sha2(data BYTES, bits INT) STRING", "The SHA-2 digest of 224, 256, 384 or 512 bits.", rows(sha2)},
	{"crc32(data BYTES) BIGINT", "The CRC-32 checksum.", rows(func(r *row) { r.setInt(int64(crc32.ChecksumIEEE(r.bytes(0)))) })},
	{"murmur_hash(value...) INT", "The hash by which Hive 3 and 4 bucket a table. It takes no BINARY.", murmurHash},
	{"hash(value...) INT", "Hive's hash code of the values.", hashOf},
	{"aes_encrypt(data BYTES, key BYTES) BINARY", "AES in ECB mode, as Hive has it. NULL unless the key has 16, 24 or 32 bytes.", rowsWith(1, newAES, aesEncrypt)},
	{"aes_decrypt(data BYTES, key BYTES) BINARY", "The inverse of aes_encrypt.", rowsWith(1, newAES, aesDecrypt)},
}

func toHex(c *call) *plan.Expr {
	if vec.IsInteger(c.args[0].Type.Kind) {
		return plan.SQL(str, "hex($0)", c.Convert(c.args[0], bigint))
	}
	return plan.SQL(str, "hex($0)", c.textOrBinary(0))
}

var inBase64 = func() (has [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_=" {
		has[c] = true
	}
	return has
}()

// lookupCharset finds a charset for single values, in which no byte ends a record.
func lookupCharset(name string) (*charset.Charset, error) {
	cs, err := charset.Lookup(name)
	if err != nil {
		return nil, err
	}
	return cs.KeepingNL(), nil
}

func encode(r *row, cs *charset.Charset) {
	encoded, err := cs.AppendEncoded(r.buffer[:0], r.bytes(0))
	r.buffer = encoded
	if cs.Streams() && len(encoded) > 0 {
		var out bytes.Buffer
		w := cs.NewWriter(&out)
		if _, err = w.Write(encoded); err == nil {
			err = w.Close()
		}
		encoded = out.Bytes()
	}
	if !r.fails(err) {
		r.setBytes(encoded)
	}
}

func decode(r *row, cs *charset.Charset) {
	if !cs.Streams() {
		text, _ := cs.AppendDecoded(r.out.Data, r.bytes(0))
		r.setAppended(text)
		return
	}
	text, err := io.ReadAll(cs.NewReader(bytes.NewReader(r.bytes(0))))
	if !r.fails(err) {
		r.setBytes(text)
	}
}

var sha2ByBits = map[int64]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}

func sha2(r *row) {
	if newHash := sha2ByBits[r.int(1)]; newHash != nil {
		digest := newHash()
		digest.Write(r.bytes(0))
		r.setAppended(hex.AppendEncode(r.out.Data, digest.Sum(nil)))
	}
}

// newAES returns nil for a key of the wrong length.
func newAES(key string) (cipher.Block, error) {
	block, _ := aes.NewCipher([]byte(key))
	return block, nil
}

func aesEncrypt(r *row, block cipher.Block) {
	if block == nil {
		return
	}
	padding := aes.BlockSize - len(r.bytes(0))%aes.BlockSize
	out := appendRepeated(append(r.out.Data, r.bytes(0)...), []byte{byte(padding)}, padding)
	for i := len(r.out.Data); i < len(out); i += aes.BlockSize {
		block.Encrypt(out[i:], out[i:])
	}
	r.setAppended(out)
}

func aesDecrypt(r *row, block cipher.Block) {
	r.buffer = append(r.buffer[:0], r.bytes(0)...)
	data := r.buffer
	if block == nil || len(data) == 0 || len(data)%aes.BlockSize != 0 {
		return
	}
	for i := 0; i < len(data); i += aes.BlockSize {
		block.Decrypt(data[i:], data[i:])
	}
	padding := data[len(data)-1]
	if plain, padded := bytes.CutSuffix(data, bytes.Repeat([]byte{padding}, int(padding))); padded && padding >= 1 && padding <= aes.BlockSize {
		r.setBytes(plain)
	}
}
