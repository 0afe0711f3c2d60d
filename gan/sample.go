package gan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// unsafeInName matches what would take a name out of its folder, hide it, or be refused by Windows.
var unsafeInName = regexp.MustCompile(`[\x00-\x1f/\\:*?"<>|%]|^\.|[. ]$`)

// fileName makes a folder's name of a class's, which comes from the model and may be anything.
func fileName(class string) string {
	return cmp.Or(unsafeInName.ReplaceAllStringFunc(class, func(c string) string { return fmt.Sprintf("%%%02X", c) }), "%")
}

// Save writes generated images as PNG files in class folders, in a folder that must be new or empty.
// The folder appears whole or not at all.
func Save(ctx context.Context, source *datasets.Source, dir string, progress func(stage string, done, total int)) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists and is not an empty folder: remove it, or choose another --out", dir)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".rmtfeat-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	staged := filepath.Join(scratch, "images") // Unlike scratch, it has the usual permissions.

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var done atomic.Int64
	encoder := &png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &encoderBuffers{}}
	parallel.For(len(source.Items), func(i int) {
		if ctx.Err() != nil {
			return
		}
		if err := saveItem(source.Items[i], staged, encoder); err != nil {
			fail(err)
		}
		progress("Generating", int(done.Add(1)), len(source.Items))
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	_ = os.Remove(dir) // It is empty or absent.
	return os.Rename(staged, dir)
}

func saveItem(item datasets.Item, dir string, encoder *png.Encoder) error {
	img, err := item.Image()
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	path := filepath.Join(dir, filepath.FromSlash(item.Path))
	return cmp.Or(encoder.Encode(&encoded, img), os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, encoded.Bytes(), 0o666))
}

// encoderBuffers reuses compressors, which cost more to make than a small image does to compress.
type encoderBuffers struct{ pool sync.Pool }

func (b *encoderBuffers) Get() *png.EncoderBuffer {
	buffer, _ := b.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (b *encoderBuffers) Put(buffer *png.EncoderBuffer) { b.pool.Put(buffer) }

// ContactSheet draws the first images of each class in a row, for up to 100 classes. Without classes it draws a grid.
func ContactSheet(source *datasets.Source) (image.Image, error) {
	const columns, maxRows, tile, gap = 16, 100, 64, 2
	rows := make([][]datasets.Item, min(max(len(source.Classes), 1), maxRows))
	if len(source.Classes) == 0 {
		rows = slices.Collect(slices.Chunk(source.Items[:min(len(source.Items), columns*columns/2)], columns))
	}
	for _, item := range source.Items {
		if item.Label >= 0 && item.Label < len(rows) && len(rows[item.Label]) < columns {
			rows[item.Label] = append(rows[item.Label], item)
		}
	}
	sheet := imaging.New(len(rows[0])*(tile+gap)+gap, len(rows)*(tile+gap)+gap, color.White)
	for y, row := range rows {
		for x, item := range row {
			img, err := item.Image()
			if err != nil {
				return nil, err
			}
			scale := float64(tile) / float64(max(img.Bounds().Dx(), img.Bounds().Dy()))
			small := imaging.Resize(img, int(scale*float64(img.Bounds().Dx())+0.5), 0, imaging.CatmullRom)
			draw.Draw(sheet, small.Rect.Add(image.Pt(gap+x*(tile+gap), gap+y*(tile+gap))), small, image.Point{}, draw.Src)
		}
	}
	return sheet, nil
}
