package features

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
)

const (
	defaultCacheLimit = 10e9
	// trimShare is the share of the limit that a trim leaves, so that the next is far off.
	trimShare = 0.8
	// diskBlock is the unit in which most file systems give a file its space.
	diskBlock = 4096
	// The ledger holds a number of bytes on each line, whose sum is about the size of the cache.
	// It lets a run learn that the cache is under its limit without listing it.
	ledgerName     = "rmtfeat-ledger"
	maxLedgerLines = 10_000
)

var sizeText = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([KMGT])(I?)B?$`)

// CacheLimit returns the most bytes of disk that cached features may take: 10 GB, or a size such
// as "500MB" or "50GiB" in RMTFEAT_CACHE_SIZE.
func CacheLimit() (int64, error) {
	text := strings.TrimSpace(os.Getenv("RMTFEAT_CACHE_SIZE"))
	if text == "" {
		return defaultCacheLimit, nil
	}
	match := sizeText.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return 0, fmt.Errorf("RMTFEAT_CACHE_SIZE is %q; give a size with its unit, such as 500MB or 50GB", text)
	}
	number, _ := strconv.ParseFloat(match[1], 64) // Too large a number is infinite.
	base := 1000.0
	if match[3] != "" {
		base = 1024
	}
	return int64(min(number*math.Pow(base, float64(1+strings.Index("KMGT", match[2]))), 1<<62)), nil
}

func onDisk(size int64) int64 { return (size + diskBlock - 1) / diskBlock * diskBlock }

// A cacheMeter keeps a cache under its limit while one extraction writes to it.
//
// Processes take no locks. The worst that a race can do is to put the ledger out until the next trim,
// or to delete an entry that is then computed again.
type cacheMeter struct {
	cache Cache
	limit int64

	mutex      sync.Mutex
	unrecorded int64
}

// add counts an entry. It records the count now and then, so that a killed run leaves little out.
func (m *cacheMeter) add(ctx context.Context, size int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.unrecorded += onDisk(int64(size)); m.unrecorded > min(m.limit/20, 16<<20) {
		m.record(ctx)
	}
}

// record adds to the ledger, and trims the cache if the sum is over the limit or unknown.
func (m *cacheMeter) record(ctx context.Context) {
	if m.cache == "" {
		return
	}
	path := m.cache.ledger()
	if m.unrecorded > 0 {
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, _ = fmt.Fprintln(file, m.unrecorded) // A cache that can't be written doesn't grow either.
			_ = file.Close()
		}
	}
	total, known := readLedger(path)
	if total > m.limit || !known && m.unrecorded > 0 {
		if size := m.cache.trim(ctx, m.limit); ctx.Err() == nil {
			_ = atomicfile.WriteBytes(path, fmt.Appendln(nil, size)) // Without a ledger the next run measures again.
		}
	}
	m.unrecorded = 0
}

func (c Cache) ledger() string { return filepath.Join(string(c), "features", ledgerName) }

func readLedger(path string) (total int64, known bool) {
	data, err := os.ReadFile(path)
	lines := strings.Fields(string(data))
	for _, line := range lines {
		bytes, problem := strconv.ParseInt(line, 10, 64)
		total, err = total+bytes, cmp.Or(err, problem)
	}
	return total, err == nil && len(lines) < maxLedgerLines
}

// trim measures the cache and, if it is over the limit, deletes the entries that were used longest ago.
// It returns the size that is left. It lists the entries twice, since all their names may not fit in memory.
func (c Cache) trim(ctx context.Context, limit int64) (total int64) {
	sizes := map[int64]int64{} // By the second of last use.
	for _, dir := range c.modelFolders() {
		eachEntry(ctx, dir, func(_ string, info fs.FileInfo) {
			sizes[info.ModTime().Unix()] += onDisk(info.Size())
			total += onDisk(info.Size())
		})
	}
	if total <= limit {
		return total
	}
	// All from before the last second go, and of that second as many as make up the excess.
	excess := total - int64(trimShare*float64(limit))
	var last int64
	for _, last = range slices.Sorted(maps.Keys(sizes)) {
		if sizes[last] >= excess {
			break
		}
		excess -= sizes[last]
	}
	for _, dir := range c.modelFolders() {
		eachEntry(ctx, dir, func(path string, info fs.FileInfo) {
			used := info.ModTime().Unix()
			if (used < last || used == last && excess > 0) && os.Remove(path) == nil {
				total -= onDisk(info.Size())
				if used == last {
					excess -= onDisk(info.Size())
				}
			}
		})
		removeIfEmpty(dir)
	}
	return total
}
