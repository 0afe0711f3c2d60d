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
	"time"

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
		if set.Computed != want || decodes.Load() != int64(want) || (set.ImagesPerSecond > 0) != (want > 0) && runtime.GOOS != "windows" {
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
	entries := glob(string(cache), "features/*/??/*")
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
	for _, limit := range []string{"40KB", "1GB"} { // Under the first, they delete each other's entries.
		t.Setenv("RMTFEAT_CACHE_SIZE", limit)
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() { wantSame(t, extractOne(t, source, model, Options{Cache: cache}), want) })
		}
		runs.Wait()
	}
}

func TestCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	t.Setenv("RMTFEAT_CACHE_SIZE", "320KiB") // Room for 80 entries, of which a trim leaves 64.
	source, cache := sourceOf(t, photos(), datasets.Options{}), Cache(t.TempDir())
	computed := func(gain float32) int {
		return extractOne(t, source, backbone(t, "net", gain, models.Options{}), Options{Cache: cache}).Computed
	}
	computed(1)
	computed(2)
	for _, path := range glob(string(cache), "features/*/??/*") {
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-48*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	computed(1) // The second model's entries are now the oldest.
	computed(3)
	if left := len(glob(string(cache), "features/*/??/*")); left < 64 || left > 80 {
		t.Errorf("%d entries are left", left)
	}
	if first, third, second := computed(1), computed(3), computed(2); first != 0 || third != 0 || second < 10 {
		t.Errorf("computed %d, %d and %d images again", first, second, third)
	}
}

func TestCacheLimit(t *testing.T) {
	for text, want := range map[string]int64{"": 10e9, "500MB": 500e6, "1.5 gb": 1.5e9, "2Gi": 2 << 30, "10": 0, "-1GB": 0} {
		t.Setenv("RMTFEAT_CACHE_SIZE", text)
		if got, err := CacheLimit(); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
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
	f.Add(entry{[]float32{1, -2}, &sketch{3}, &polarSketch{4}}.marshal(7), uint8(2), false)
	f.Add(make([]byte, len(sketch{})+len(polarSketch{})+4), uint8(1), true)
	f.Fuzz(func(t *testing.T, data []byte, dimension uint8, seal bool) {
		if seal {
			data = binary.LittleEndian.AppendUint32(bytes.Clone(data), crc32.Update(7, crc32.IEEETable, data))
		}
		e := entry{make([]float32, dimension), new(sketch), new(polarSketch)}
		if e.parse(data, 7) && (!finite(e.vector) || !bytes.Equal(e.marshal(7), data)) {
			t.Errorf("accepted %x as %v", data, e.vector)
		}
	})
}
