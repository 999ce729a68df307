// Package archive visits the files of a folder, an archive or a stream, and unpacks nothing to disk.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	nestingLimit = 6
	fileLimit    = 5_000_000
	// A zip file cannot be read as a stream, so one inside another archive is held in memory.
	innerZipLimit = 512 << 20
	tarMagicAt    = 257
	tarBlock      = 512
)

var (
	errTooMany = fmt.Errorf("more than %d files; give only the must-gather's own folder", fileLimit)
	errLink    = errors.New("it is a link, and links are not followed; put what it leads to in its place, as `cp -rL` does")
	errClimbs  = errors.New("its name leads out of the archive; pack the folder again from its parent")
)

// Visitor receives the files.
type Visitor struct {
	// Wants chooses among the files inside folders and archives, by their slash-separated names.
	Wants func(name string) bool
	// Skips, if set, leaves out files before Wants is asked, and the archives among them, which it is not asked about.
	Skips func(name string) bool
	// Done, if set, is asked before each file of a folder or an archive, and ends the visit.
	Done func() bool
	// File gets a file's content, uncompressed. Given is true for a file that the user named.
	File func(name string, given bool, content io.Reader) error
	// Failed is told of each file that could not be read.
	Failed func(name string, given bool, err error)

	files  int
	buffer bytes.Buffer
	// reread counts the packed bytes that are read again from memory.
	packed, unpacked, reread int64
	exploded                 bool
}

// Path visits a file, an archive or a folder.
func (v *Visitor) Path(root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		v.diskFile(root, true)
		return nil
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if v.done() {
			return fs.SkipAll
		}
		full := filepath.Join(root, name)
		if err != nil {
			v.Failed(full, true, err)
			return nil
		}
		if entry.IsDir() {
			return v.count()
		}
		// A link could lead out of the capture or round in a circle, and passing over it could hide a fault.
		wanted := v.wanted(filepath.ToSlash(full))
		if entry.Type()&fs.ModeSymlink != 0 && (wanted || isFolder(full)) {
			v.Failed(full, true, errLink)
		} else if wanted && entry.Type().IsRegular() {
			v.diskFile(full, false)
		}
		return v.count()
	})
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// Stream visits what a reader holds.
func (v *Visitor) Stream(name string, content io.Reader) {
	v.visit(name, true, meter{content, v, &v.packed}, 0)
}

func (v *Visitor) done() bool { return v.Done != nil && v.Done() }

func (v *Visitor) count() error {
	if v.Exploded() {
		return ErrBomb
	}
	if v.files++; v.files > fileLimit {
		return errTooMany
	}
	return nil
}

func (v *Visitor) wanted(name string) bool {
	// macOS puts a "._" twin beside each file that it archives.
	if strings.HasPrefix(path.Base(name), "._") || (v.Skips != nil && v.Skips(name)) {
		return false
	}
	return isArchiveName(name) || v.Wants(Uncompressed(name))
}

// admit names an archive's entry, and says whether to read it.
func (v *Visitor) admit(archive, entry string, mode fs.FileMode) (name string, read bool) {
	name = archive + path.Clean("/"+entry)
	switch {
	case !v.wanted(name):
	case mode&fs.ModeSymlink != 0:
		v.Failed(name, true, errLink)
	case strings.HasPrefix(path.Clean(entry), "../"):
		v.Failed(archive+"/"+entry, true, errClimbs)
	default:
		read = mode.IsRegular()
	}
	return name, read
}

func (v *Visitor) diskFile(name string, given bool) {
	file, err := os.Open(name)
	if err != nil {
		v.Failed(name, given, err)
		return
	}
	defer file.Close()
	v.visit(filepath.ToSlash(name), given, meter{file, v, &v.packed}, 0)
}

func (v *Visitor) visit(name string, given bool, content io.Reader, depth int) {
	if err := v.open(name, given, content, depth); err != nil {
		v.Failed(name, given || isArchiveName(name), err)
	}
}

func (v *Visitor) open(name string, given bool, content io.Reader, depth int) error {
	if depth > nestingLimit {
		return errors.New("archives are nested too deeply; unpack the outer ones")
	}
	buffered := bufio.NewReader(content)
	head, _ := buffered.Peek(tarBlock) // a shorter file is no tar
	inner, err := decompress(head, buffered)
	switch {
	case err != nil:
		return cutShort(err)
	case inner != nil:
		return v.open(name, given, v.unpacking(inner), depth+1)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")): // the second is an empty one
		return v.zip(name, content, buffered, depth)
	case len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")):
		return v.tar(name, buffered, depth)
	case otherFormat(head) != nil:
		return otherFormat(head)
	case !isArchiveName(name):
		return v.File(name, given, buffered)
	case bytes.Equal(head, make([]byte, tarBlock)):
		return v.tar(name, buffered, depth) // an empty one is only its end
	}
	return errors.New("not an archive, despite its name; download it again")
}

func (v *Visitor) tar(name string, content io.Reader, depth int) error {
	var position, entryEnd int64
	reader := tar.NewReader(meter{content, v, &position})
	for !v.done() {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return checkEnd(content, position-entryEnd)
		} else if err != nil {
			return cutShort(err)
		}
		if err := v.count(); err != nil {
			return err
		}
		entryEnd = position
		if header.Typeflag == tar.TypeReg {
			entryEnd += header.Size
		}
		mode := header.FileInfo().Mode()
		if header.Typeflag == tar.TypeLink {
			mode = fs.ModeSymlink // a hard link has no content either
		}
		if inner, read := v.admit(name, header.Name, mode); read {
			v.visit(inner, false, reader, depth+1)
		}
	}
	return nil
}

// checkEnd takes how much was read after a tar's last entry. The reader is content with
// a tar that stops between two entries, but a whole one ends in blocks of zeros.
func checkEnd(rest io.Reader, trailer int64) error {
	if trailer < tarBlock {
		return cutShort(errors.New("its end is missing"))
	}
	// The compressor's checksum comes after the last entry.
	for buffer := make([]byte, 8*tarBlock); ; {
		n, err := rest.Read(buffer)
		switch {
		case bytes.Contains(buffer[:n], []byte("ustar")):
			return errors.New("another archive follows its end; give each as its own file")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return cutShort(err)
		}
	}
}

func (v *Visitor) zip(name string, source, buffered io.Reader, depth int) error {
	reader, err := v.openZip(source, buffered)
	if err != nil {
		return cutShort(err)
	}
	for _, entry := range reader.File {
		if v.done() {
			break
		}
		if err := v.count(); err != nil {
			return err
		}
		// Older PowerShell writes backslashes.
		inner, read := v.admit(name, strings.ReplaceAll(entry.Name, `\`, "/"), entry.Mode())
		if !read {
			continue
		}
		content, err := entry.Open()
		if err != nil {
			v.Failed(inner, false, err)
			continue
		}
		v.visit(inner, false, v.unpacking(content), depth+1)
		content.Close()
	}
	return nil
}

func (v *Visitor) openZip(source, buffered io.Reader) (*zip.Reader, error) {
	metered, _ := source.(meter)
	if file, ok := metered.Reader.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return zip.NewReader(meteredFile{file, &v.packed}, info.Size())
		}
	}
	data, err := v.ReadAll(buffered, innerZipLimit)
	if err != nil {
		return nil, err
	}
	return zip.NewReader(meteredFile{bytes.NewReader(data), &v.reread}, int64(len(data)))
}

func cutShort(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the archive is damaged or cut short (%w); download it again", err)
}
