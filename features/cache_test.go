package features

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
)

func TestCacheFollowsContent(t *testing.T) {
	files, model, options := photos(), backbone(t, "net", 1, models.Options{}), Options{Cache: Cache(t.TempDir())}
	run := func(change string, want int) {
		t.Helper()
		source := sourceOf(t, files, datasets.Options{})
		decodes := countDecodes(source)
		set := extractOne(t, source, model, options)
		if set.Computed != want || decodes.Load() != int64(want) || set.ImagesPerSecond <= 0 && runtime.GOOS != "windows" {
			t.Errorf("%s: decoded %d and computed %d at %g a second, want %d", change, decodes.Load(), set.Computed, set.ImagesPerSecond, want)
		}
		wantSame(t, set, extractOne(t, source, model, Options{}))
	}
	run("first run", 30)
	run("second run", 0)
	files["cat/renamed.jpg"] = files["cat/00.jpg"]
	delete(files, "cat/00.jpg")
	run("renamed file", 0)
	files["cat/near.jpg"] = asJPEG(picture(1), 50)
	run("a near copy of a cached image", 1)
	files["cat/02.jpg"] = asJPEG(picture(99), 90)
	run("changed file", 1)
	model = backbone(t, "renamed", 1, models.Options{})
	run("renamed model", 0)
	model = backbone(t, "net", 2, models.Options{})
	run("other weights", 31)
	model = backbone(t, "net", 2, models.Options{Preprocess: "unit"})
	run("other preprocessing", 31)
}

func TestDamagedEntriesAreRecomputed(t *testing.T) {
	source, model, cache := sourceOf(t, photos(), datasets.Options{}), backbone(t, "net", 1, models.Options{}), Cache(t.TempDir())
	first := extractOne(t, source, model, Options{Cache: cache})
	entries := cache.glob("features/*/??/*")
	sound, _ := os.ReadFile(entries[0])
	flipped := bytes.Clone(sound)
	flipped[5] ^= 1
	for i, damage := range [][]byte{flipped, sound, sound[:len(sound)/2], nil, make([]byte, len(sound))} { // The second is another image's.
		if err := os.WriteFile(entries[i], damage, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range []int{5, 0} {
		again := extractOne(t, source, model, Options{Cache: cache})
		if wantSame(t, again, first); again.Computed != want {
			t.Errorf("computed %d, want %d", again.Computed, want)
		}
	}
}

func TestRunsShareACache(t *testing.T) {
	source, model, cache := sourceOf(t, photos(), datasets.Options{}), backbone(t, "net", 1, models.Options{}), Cache(t.TempDir())
	want := extractOne(t, source, model, Options{})
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() { wantSame(t, extractOne(t, source, model, Options{Cache: cache}), want) })
	}
	runs.Wait()
}

func TestUnwritableCacheOnlyWarns(t *testing.T) {
	file, warnings := filepath.Join(t.TempDir(), "file"), 0
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	set := extractOne(t, sourceOf(t, photos(), datasets.Options{}), backbone(t, "net", 1, models.Options{}),
		Options{Cache: Cache(file), Warn: func(string) { warnings++ }})
	if set.Len() != 30 || warnings != 1 {
		t.Errorf("%d rows and %d warnings", set.Len(), warnings)
	}
}

// FuzzCacheEntry checks that an entry is either refused or read back to the very same bytes.
// Sealing gives the data a right checksum, which the fuzzer would never find.
func FuzzCacheEntry(f *testing.F) {
	f.Add(entry{[]float32{1, -2}, &sketch{3}, new(float32)}.marshal(7), uint8(2), false)
	f.Add(make([]byte, len(sketch{})+8), uint8(1), true)
	f.Fuzz(func(t *testing.T, data []byte, dimension uint8, seal bool) {
		if seal {
			data = binary.LittleEndian.AppendUint32(bytes.Clone(data), crc32.Update(7, crc32.IEEETable, data))
		}
		e := entry{make([]float32, dimension), new(sketch), new(float32)}
		if e.parse(data, 7) && (!finite(e.vector) || !bytes.Equal(e.marshal(7), data)) {
			t.Errorf("accepted %x as %v", data, e.vector)
		}
	})
}
