package archive

import (
	"errors"
	"io"
)

const (
	// Logs pack to about a fiftieth, and a run of one byte to a thousandth or less.
	expansionLimit = 200
	expansionSlack = 64 << 20
)

// ErrBomb ends the reading of a capture that unpacks to too much.
var ErrBomb = errors.New("it unpacks to more than 200 times its size, which no capture does; if it is sound, unpack it yourself")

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

// Exploded reports whether reading has stopped with ErrBomb.
func (v *Visitor) Exploded() bool {
	v.exploded = v.exploded || v.unpacked > expansionSlack+expansionLimit*v.packed
	return v.exploded
}
