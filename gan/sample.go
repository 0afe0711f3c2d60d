package gan

import (
	"bytes"
	"cmp"
	"context"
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

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// unsafeInName matches what would take a name out of its folder, hide it, or be refused by Windows.
var unsafeInName = regexp.MustCompile(`[\x00-\x1f/\\:*?"<>|%]|^\.|[. ]$`)

// fileName makes a folder's name of a class's, which comes from the model and may be anything.
func fileName(class string) string {
	return cmp.Or(unsafeInName.ReplaceAllStringFunc(class, func(c string) string { return fmt.Sprintf("%%%02X", c) }), "%")
}

// SheetName is the file in which [Save] shows the first images of each class.
const SheetName = "contact-sheet.png"

// Save writes generated images as PNG files in class folders, with a contact sheet. dir must be new or empty,
// so that two runs never mix. Nothing shows in it until every image has been made. Progress may be nil.
func Save(ctx context.Context, source *datasets.Source, dir string, progress func(stage string, done, total int)) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if visible, _ := fs.Glob(os.DirFS(dir), "[^.]*"); len(visible) > 0 { // The pattern is well formed.
		return fmt.Errorf("%s is %w", dir, ErrNotEmpty)
	}
	staging, cleanup, err := atomicfile.TempDir(dir, ".unfinished-")
	if err != nil {
		return err
	}
	defer cleanup()
	if err := writeImages(ctx, source, staging, progress); err != nil {
		return err
	}
	entries, err := os.ReadDir(staging)
	for _, entry := range entries {
		err = cmp.Or(err, os.Rename(filepath.Join(staging, entry.Name()), filepath.Join(dir, entry.Name())))
	}
	return err
}

func writeImages(ctx context.Context, source *datasets.Source, dir string, progress func(stage string, done, total int)) error {
	encoder := &png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &encoderBuffers{}}
	write := func(name string, draw func() (image.Image, error)) error {
		img, err := draw()
		if err != nil {
			return err
		}
		var encoded bytes.Buffer
		path := filepath.Join(dir, filepath.FromSlash(name))
		return cmp.Or(encoder.Encode(&encoded, img), os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, encoded.Bytes(), 0o666))
	}
	report := parallel.Counter(progress, "Generating", len(source.Items))
	err := parallel.Try(ctx, len(source.Items), func(i int) error {
		defer report()
		return write(source.Items[i].Path, source.Items[i].Image)
	})
	if err != nil {
		return err
	}
	return write(SheetName, func() (image.Image, error) { return contactSheet(source) })
}

// encoderBuffers reuses compressors, which cost more to make than a small image does to compress.
type encoderBuffers struct{ pool sync.Pool }

func (b *encoderBuffers) Get() *png.EncoderBuffer {
	buffer, _ := b.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (b *encoderBuffers) Put(buffer *png.EncoderBuffer) { b.pool.Put(buffer) }

// contactSheet draws the first images of each class in a row, for up to 100 classes. Without classes it draws a grid.
func contactSheet(source *datasets.Source) (image.Image, error) {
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
