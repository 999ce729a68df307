package archive

import (
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// zstdWindowLimit allows `zstd --long`.
const zstdWindowLimit = 128 << 20

// archiveName also matches formats that cannot be read, so that they are named and not passed over.
var archiveName = regexp.MustCompile(`(?i)\.(tar(\.\w{1,4})?|tgz|txz|tzst|tbz2?|zip|7z|rar|cpio|cab)$`)

func isArchiveName(name string) bool { return archiveName.MatchString(path.Base(name)) }

// Uncompressed gives a file's name without the ending that its compression added.
func Uncompressed(name string) string {
	switch ending := path.Ext(name); ending {
	case ".gz", ".xz", ".zst", ".bz2", ".lz4", ".lz", ".lzma", ".Z":
		return strings.TrimSuffix(name, ending)
	}
	return name
}

// decompress goes by a file's first bytes, since names lie: Prow serves gzip under .json.
// It gives nil for content that is not compressed.
func decompress(head []byte, content io.Reader) (io.Reader, error) {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return gzip.NewReader(content)
	case bytes.HasPrefix(head, []byte("\xfd7zXZ")):
		return xz.NewReader(content)
	case len(head) > 3 && bytes.HasPrefix(head, []byte("BZh")) && '1' <= head[3] && head[3] <= '9':
		return bzip2.NewReader(content), nil
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18")): // pzstd writes the second
		// With no concurrency it starts no goroutine, and so needs no Close.
		return zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindowLimit))
	}
	return nil, nil
}

// otherFormat gives an error for an archive that is known by its first bytes, and cannot be read.
func otherFormat(head []byte) error {
	for magic, format := range map[string]string{
		"7z\xbc\xaf\x27\x1c": "7-Zip",
		"Rar!\x1a\x07":       "RAR",
		"\x04\x22\x4d\x18":   "LZ4",
		"LZIP":               "lzip",
		"\x5d\x00\x00":       "LZMA",
		"\x1f\x9d":           "compress (.Z)",
		"\x89LZO":            "lzop",
		"MSCF":               "cabinet",
		"07070":              "cpio",
		"\xc7\x71":           "cpio",
	} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return fmt.Errorf("the %s format is not read; unpack it, and give the folder", format)
		}
	}
	return nil
}
