package archive

import (
	"bytes"
	"errors"
	"io"
)

const (
	// Logs pack to about a fiftieth, and a run of one byte to a thousandth or less.
	expansionLimit = 200
	expansionSlack = 64 << 20
	// heldSlack is for one file that is held in memory, where parsing takes many times its size.
	heldSlack = 16 << 20
	chunkSize = 1 << 20
)

var (
	// ErrBomb ends the reading of a capture that unpacks to too much.
	ErrBomb = errors.New(
		"it unpacks to more than 200 times its size, which no capture does; if you trust it, unpack it yourself and give the folder")
	// ErrTooLarge is the error of ReadAll for a file above its limit.
	ErrTooLarge = errors.New("it is too large to read")
)

// meter counts the bytes that come from outside, or those that unpacking gives, over all of a capture.
type meter struct {
	io.Reader
	visitor *Visitor
	count   *int64
}

func (m meter) Read(into []byte) (int, error) {
	if m.visitor.Exploded() {
		return 0, ErrBomb
	}
	n, err := m.Reader.Read(into)
	*m.count += int64(n)
	return n, err
}

func (v *Visitor) unpacking(content io.Reader) io.Reader { return meter{content, v, &v.unpacked} }

// meteredFile counts what is read of a zip file, which is not read in order.
type meteredFile struct {
	io.ReaderAt
	count *int64
}

func (m meteredFile) ReadAt(into []byte, offset int64) (int, error) {
	n, err := m.ReaderAt.ReadAt(into, offset)
	*m.count += int64(n)
	return n, err
}

// Exploded reports whether reading has stopped with ErrBomb.
func (v *Visitor) Exploded() bool {
	v.exploded = v.exploded || v.unpacked > expansionSlack+expansionLimit*v.packed
	return v.exploded
}

// ReadAll reads one of the visitor's files into memory. It holds that file to the limit on
// unpacking by itself, since a large capture would otherwise leave room for a bomb.
func (v *Visitor) ReadAll(content io.Reader, limit int64) ([]byte, error) {
	// The buffer serves every file in turn, so that each costs one allocation of its own size.
	v.buffer.Reset()
	packedBefore := v.packed + v.reread
	for {
		n, err := v.buffer.ReadFrom(io.LimitReader(content, chunkSize))
		size := int64(v.buffer.Len())
		switch {
		case err != nil:
			return nil, err
		case size > limit:
			return nil, ErrTooLarge
		case size > heldSlack+expansionLimit*(v.packed+v.reread-packedBefore):
			v.exploded = true
			return nil, ErrBomb
		case n < chunkSize:
			return v.takeBuffer(), nil
		}
	}
}

// takeBuffer gives a large buffer away, since it would otherwise be held to the end beside its copy.
func (v *Visitor) takeBuffer() []byte {
	data := v.buffer.Bytes()
	if len(data) < heldSlack {
		return bytes.Clone(data)
	}
	v.buffer = bytes.Buffer{}
	return data
}
