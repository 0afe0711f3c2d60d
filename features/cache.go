package features

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/models"
)

// Cache is a folder that keeps each vector once computed, under the digests of the model and the
// image. Any number of processes may share it. The empty Cache keeps nothing.
type Cache string

// DefaultCache is the folder that RMTFEAT_CACHE names, or else rmtfeat in the user's cache folder.
func DefaultCache() (Cache, error) {
	if dir := os.Getenv("RMTFEAT_CACHE"); dir != "" {
		return Cache(dir), nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for the cache (%w); set RMTFEAT_CACHE", err)
	}
	return Cache(filepath.Join(dir, "rmtfeat")), nil
}

// Downloads is the folder in the cache for models from the hub.
func (c Cache) Downloads() string { return filepath.Join(string(c), "hub") }

// entryVersion changes whenever decoding, the sketch or the layout of an entry does.
const entryVersion = 1

// shelf is the part of a cache that belongs to one model. A nil shelf keeps nothing.
type shelf struct {
	dir      string
	key      [sha256.Size]byte
	describe func() error
}

func (c Cache) shelf(model *models.Model) *shelf {
	if c == "" {
		return nil
	}
	// Go's image decoders change between releases.
	s := &shelf{key: sha256.Sum256(fmt.Append(nil, model.Key(), " ", entryVersion, " ", runtime.Version()))}
	s.dir = filepath.Join(string(c), "features", hex.EncodeToString(s.key[:16]))
	s.describe = sync.OnceValue(func() error {
		info, err := json.Marshal(model.Info)
		return cmp.Or(err, atomicfile.WriteBytes(filepath.Join(s.dir, "model.json"), info))
	})
	return s
}

func (s *shelf) path(image datasets.Digest) string {
	name := image.String()
	return filepath.Join(s.dir, name[:2], name[2:])
}

// load fills e and reports true if a sound entry for the image is there.
func (s *shelf) load(image datasets.Digest, e entry) bool {
	if s == nil {
		return false
	}
	file, err := os.Open(s.path(image))
	if err != nil {
		return false
	}
	defer file.Close()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = append((*buffer)[:0], make([]byte, e.size())...)
	_, err = io.ReadFull(file, *buffer)
	return err == nil && e.parse(*buffer, s.checksum(image))
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// store writes in place: the checksum exposes an entry that was cut short or interleaved, and a
// killed run leaves no temporary files behind.
func (s *shelf) store(image datasets.Digest, e entry) error {
	if s == nil {
		return nil
	}
	path := s.path(image)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := s.describe(); err != nil {
		return err
	}
	return os.WriteFile(path, e.marshal(s.checksum(image)), 0o666)
}

// checksum starts an entry's checksum, which ties it to its model and image.
func (s *shelf) checksum(image datasets.Digest) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(s.key[:]), crc32.IEEETable, image[:])
}

// entry points to what is cached of one image. On disk it is the fields in order and a CRC-32.
type entry struct {
	vector  []float32
	sketch  *sketch
	seconds *float32
}

func (e entry) size() int { return 4*len(e.vector) + len(e.sketch) + 4 + crc32.Size }

func (e entry) marshal(checksum uint32) []byte {
	data, _ := binary.Append(make([]byte, 0, e.size()), binary.LittleEndian, e.vector)
	data, _ = binary.Append(append(data, e.sketch[:]...), binary.LittleEndian, e.seconds)
	return binary.LittleEndian.AppendUint32(data, crc32.Update(checksum, crc32.IEEETable, data))
}

func (e entry) parse(data []byte, checksum uint32) bool {
	end := e.size() - crc32.Size
	if len(data) != e.size() || binary.LittleEndian.Uint32(data[end:]) != crc32.Update(checksum, crc32.IEEETable, data[:end]) {
		return false
	}
	n, _ := binary.Decode(data, binary.LittleEndian, e.vector)
	_, _ = binary.Decode(data[n+len(e.sketch):], binary.LittleEndian, e.seconds)
	if !finite(e.vector) || !finite([]float32{*e.seconds}) {
		return false
	}
	copy(e.sketch[:], data[n:])
	return true
}
