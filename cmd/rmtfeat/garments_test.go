package main

import (
	"fmt"
	"image/png"
	"io"
	"path/filepath"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
)

// hostileNames would be markup, a formula or a terminal's command if any output let them through.
var hostileNames = []string{
	`<script>alert(1)<script>`, `=1+1`, `猫`, `a,b`, `a|b`, `"><img src=x onerror=alert(1)>`, "red\x1b[31m", `<marquee>&amp;`,
	`WWWWWWWWWW a very long name that no legend, label or table has room for WWWWWWWWWW`,
}

// "garments DIR CLASSES COUNT" writes COUNT of the demo's images for each class, the first under hostile names.
func init() {
	scriptCommands["garments"] = func(ts *testscript.TestScript, _ bool, args []string) {
		classes, err := strconv.Atoi(args[1])
		ts.Check(err)
		count, err := strconv.Atoi(args[2])
		ts.Check(err)
		names := make([]string, classes)
		for class := copy(names, hostileNames); class < classes; class++ {
			names[class] = fmt.Sprint("class ", class)
		}
		ts.Check(writeGarments(ts.MkAbs(args[0]), names, count))
	}
}

// writeGarments fills a folder for each name with one kind of garment. After ten, the kinds repeat with other images.
func writeGarments(dir string, names []string, count int) error {
	source := fashion.Images()
	taken := make([]int, len(source.Classes))
	for _, item := range source.Items {
		class := item.Label + len(source.Classes)*(taken[item.Label]/count)
		taken[item.Label]++
		if class >= len(names) {
			continue
		}
		picture, err := item.Image()
		if err != nil {
			return err
		}
		path := filepath.Join(dir, names[class], filepath.Base(item.Path))
		if err := atomicfile.Write(path, func(w io.Writer) error { return png.Encode(w, picture) }); err != nil {
			return err
		}
	}
	return nil
}
