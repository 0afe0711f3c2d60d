// Package gan runs image generators as data sets, compares their images with real ones, and bounds their Lipschitz constants.
//
// A generator is an ONNX graph from standard normal noise, and perhaps a label, to an image. [Open] works out its
// conventions from the graph. [Generator.Images] lists seeded samples as a [datasets.Source], which computes each
// one when it is read, and [Generator.Lipschitz] says how far the output can move when the noise does.
// [Generator.Pair] and [Pairing.Compare] judge each generated class against the real one.
package gan

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// ClassesKey is the key, in a model's metadata, of a JSON list that names its classes in the order of their labels.
const ClassesKey = "classes"

// MaxClasses limits the labels of a generator.
const MaxClasses = 100_000

// Options settle what a graph leaves open. The zero value suits most generators.
type Options struct {
	LabelInput string // the name of the input that takes the label
	Classes    int    // how many values an integer label has
	Layout     string // of the output: "nchw" or "nhwc"
	Range      string // of the output: "-1..1", "0..1" or "0..255"
}

// The ways to ask a generator for a class.
const (
	Unconditional = "none"
	IntegerLabel  = "integer"
	OneHotLabel   = "one-hot"
	FilePerClass  = "file"
)

// Info describes a generator. With a file for each class, Latent and Output are those of the first.
type Info struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"` // with several files, of their digests
	Latent int    `json:"latent"` // values of noise in a sample
	Label  string `json:"label"`  // [Unconditional], [IntegerLabel], [OneHotLabel] or [FilePerClass]
	// Classes has a name for each label: from the metadata or the files if Named, else its number.
	Classes []string `json:"classes,omitempty"`
	Named   bool     `json:"named"`
	Output
}

// String describes the conventions in a sentence.
func (i Info) String() string {
	label := map[string]string{
		IntegerLabel: fmt.Sprintf(" and an integer label of %d classes", len(i.Classes)),
		OneHotLabel:  fmt.Sprintf(" and a one-hot label of %d classes", len(i.Classes)),
		FilePerClass: fmt.Sprintf(", with a file for each of %d classes,", len(i.Classes)),
	}[i.Label]
	return fmt.Sprintf("%s turns %d values of noise%s into a %v image (%s, %s).",
		i.Name, i.Latent, label, i.Shape, strings.ToUpper(i.Layout), i.Range)
}

// Generator makes images of one or more classes. It is safe for concurrent use.
type Generator struct {
	Info Info

	networks []*network
	notImage error // why the output can't be read as an image; its Lipschitz constant exists all the same
}

// Open reads one generator, or several unconditional ones that each make the class that their file is named for.
// A folder stands for the .onnx files in it.
func Open(paths []string, options Options) (*Generator, error) {
	files, err := listFiles(paths)
	if err != nil {
		return nil, err
	}
	models := make([]*onnx.Model, len(files))
	for i, file := range files {
		if models[i], err = onnx.Load(file); err != nil {
			return nil, err
		}
		files[i] = filepath.Base(file)
	}
	return assemble(files, models, options)
}

// Parse is [Open] for the bytes of one file that holds its own weights.
func Parse(name string, data []byte, options Options) (*Generator, error) {
	model, err := onnx.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return assemble([]string{name}, []*onnx.Model{model}, options)
}

func listFiles(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path) // Loading it gives the better message.
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		entries = lists.Filter(entries, func(e os.DirEntry) bool {
			return strings.EqualFold(filepath.Ext(e.Name()), ".onnx") && e.Name()[0] != '.'
		})
		files = append(files, lists.Map(entries, func(e os.DirEntry) string { return filepath.Join(path, e.Name()) })...)
		if entries == nil {
			return nil, fmt.Errorf("the folder %s has no .onnx files: give a generator, or a folder with one for each class", path)
		}
	}
	if len(files) == 0 {
		return nil, errors.New("no generator was given")
	}
	return files, nil
}

func assemble(names []string, models []*onnx.Model, options Options) (*Generator, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	g := &Generator{}
	for i, model := range models {
		n, err := newNetwork(names[i], model, options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", names[i], err)
		}
		if n.output, err = n.readOutput(options); err != nil && g.notImage == nil {
			g.notImage = fmt.Errorf("%s: %w", names[i], err)
		}
		g.networks = append(g.networks, n)
	}
	first := g.networks[0]
	g.Info = Info{Name: first.name, SHA256: first.digest, Latent: first.noise.size, Label: first.labelKind, Output: first.output}
	if len(models) > 1 {
		return g, g.nameByFiles()
	}
	g.nameByMetadata()
	return g, nil
}

func (o Options) validate() error {
	switch {
	case o.Classes < 0 || o.Classes > MaxClasses:
		return badOption("Classes", "a label has 1 to %d classes, not %d", MaxClasses, o.Classes)
	case o.Layout != "" && o.Layout != channelsFirst && o.Layout != channelsLast:
		return badOption("Layout", "the layout is %q: give %s or %s", o.Layout, channelsFirst, channelsLast)
	case o.Range != "" && ranges[o.Range] == interval{}:
		return badOption("Range", "the range is %q: give -1..1, 0..1 or 0..255", o.Range)
	}
	return nil
}

func (g *Generator) nameByMetadata() {
	n := g.networks[0]
	var names []string
	if json.Unmarshal([]byte(n.model.Metadata[ClassesKey]), &names) == nil && n.classes > 0 &&
		len(names) == n.classes && len(lists.Set(names...)) == n.classes {
		g.Info.Classes, g.Info.Named = names, true
		return
	}
	for label := range n.classes {
		g.Info.Classes = append(g.Info.Classes, strconv.Itoa(label))
	}
}

func (g *Generator) nameByFiles() error {
	digests := sha256.New()
	for _, n := range g.networks {
		class := strings.TrimSuffix(n.name, filepath.Ext(n.name))
		switch {
		case n.classes > 0:
			return fmt.Errorf("%s takes a label of its own: give it alone, or give one unconditional generator for each class", n.name)
		case slices.Contains(g.Info.Classes, class):
			return fmt.Errorf("two generators are named %s: name each file for its class", n.name)
		case g.notImage == nil && n.output.Shape != g.Info.Shape:
			g.notImage = fmt.Errorf("%s makes %v images and %s makes %v ones, so their classes can't be compared",
				g.networks[0].name, g.Info.Shape, n.name, n.output.Shape)
		}
		g.Info.Classes = append(g.Info.Classes, class)
		digests.Write([]byte(n.digest))
	}
	g.Info.Name = fmt.Sprintf("%s (+%d more)", g.Info.Name, len(g.networks)-1)
	g.Info.SHA256, g.Info.Label, g.Info.Named = fmt.Sprintf("%x", digests.Sum(nil)), FilePerClass, true
	return nil
}

// maker returns the network that makes a class, and the label to give it.
func (g *Generator) maker(class int) (*network, int) {
	if len(g.networks) > 1 {
		return g.networks[class], 0
	}
	return g.networks[0], class
}
