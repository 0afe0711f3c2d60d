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
	"time"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/usercache"
	"github.com/rmtfeat/rmtfeat/models"
)

// Cache is a folder that keeps each vector once computed, under the digests of the model and the
// image, up to [CacheLimit]. Any number of processes may share it. The empty Cache keeps nothing.
type Cache string

// DefaultCache is the folder that RMTFEAT_CACHE names, or else rmtfeat in the user's cache folder.
func DefaultCache() (Cache, error) {
	dir, err := usercache.Folder()
	return Cache(dir), err
}

func (c Cache) downloads() string { return filepath.Join(string(c), usercache.Downloads) }

const (
	// entryVersion changes whenever decoding, a sketch or the layout of an entry does.
	entryVersion    = 3
	descriptionName = "model.json"
	// touchInterval is how stale an entry's time of last use may get. It spares most reads a write.
	touchInterval = time.Hour
)

// modelCache is the part of a cache that belongs to one model. A nil one keeps nothing.
type modelCache struct {
	dir  string
	key  [sha256.Size]byte
	info models.Info
}

// forModel keys the entries by [models.Model.Key], by entryVersion and by the release of Go, whose
// image decoders change.
func (c Cache) forModel(model *models.Model) *modelCache {
	if c == "" {
		return nil
	}
	key := sha256.Sum256(fmt.Append(nil, model.Key(), " ", entryVersion, " ", runtime.Version()))
	return &modelCache{filepath.Join(string(c), "features", hex.EncodeToString(key[:16])), key, model.Info}
}

func (c *modelCache) path(image datasets.Digest) string {
	name := image.String()
	return filepath.Join(c.dir, name[:2], name[2:])
}

// load fills e and reports true if a sound entry for the image is there.
func (c *modelCache) load(image datasets.Digest, e entry) bool {
	if c == nil {
		return false
	}
	file, err := os.Open(c.path(image))
	if err != nil {
		return false
	}
	defer file.Close()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = append((*buffer)[:0], make([]byte, e.size())...)
	if _, err = io.ReadFull(file, *buffer); err != nil || !e.parse(*buffer, c.checksum(image)) {
		return false
	}
	if info, err := file.Stat(); err == nil && time.Since(info.ModTime()) > touchInterval {
		_ = os.Chtimes(file.Name(), time.Time{}, time.Now()) // A read-only cache still serves.
	}
	return true
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// store writes in place: the checksum exposes an entry that was cut short or interleaved, and a
// killed run leaves no temporary files behind.
func (c *modelCache) store(image datasets.Digest, e entry) error {
	path, data := c.path(image), e.marshal(c.checksum(image))
	err := os.WriteFile(path, data, 0o666)
	// The folder is new, or a trim has removed it as empty, which it can do again between these two steps.
	for try := 0; err != nil && try < 3; try++ {
		if err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), c.describe()); err == nil {
			err = os.WriteFile(path, data, 0o666)
		}
	}
	return err
}

// describe records whose entries these are, for [Cache.Usage].
func (c *modelCache) describe() error {
	path := filepath.Join(c.dir, descriptionName)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	info, err := json.Marshal(c.info)
	return cmp.Or(err, atomicfile.WriteBytes(path, info))
}

// checksum starts an entry's checksum, which ties it to its model and image.
func (c *modelCache) checksum(image datasets.Digest) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(c.key[:]), crc32.IEEETable, image[:])
}

// entry points to what is cached of one image. On disk it is the fields in order and a CRC-32.
type entry struct {
	vector []float32
	sketch *sketch
	polar  *polarSketch
}

func (e entry) size() int { return 4*len(e.vector) + len(e.sketch) + len(e.polar) + crc32.Size }

func (e entry) marshal(checksum uint32) []byte {
	data, _ := binary.Append(make([]byte, 0, e.size()), binary.LittleEndian, e.vector)
	data = append(append(data, e.sketch[:]...), e.polar[:]...)
	return binary.LittleEndian.AppendUint32(data, crc32.Update(checksum, crc32.IEEETable, data))
}

func (e entry) parse(data []byte, checksum uint32) bool {
	end := e.size() - crc32.Size
	if len(data) != e.size() || binary.LittleEndian.Uint32(data[end:]) != crc32.Update(checksum, crc32.IEEETable, data[:end]) {
		return false
	}
	n, _ := binary.Decode(data, binary.LittleEndian, e.vector)
	if !finite(e.vector) {
		return false
	}
	n += copy(e.sketch[:], data[n:])
	copy(e.polar[:], data[n:])
	return true
}
