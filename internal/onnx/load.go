package onnx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

// Load reads a model and its external weights, which must lie inside the model's folder.
func Load(path string) (*Model, error) {
	return LoadWith(path, func(location string) (string, error) { return beside(path, location) })
}

// LoadWith is Load with a function that returns the path of external weights, given their location relative to the model.
func LoadWith(path string, locate func(location string) (string, error)) (*Model, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var files [][]byte
	opened := map[string][]byte{}
	m, err := parse(data, func(location string) ([]byte, error) {
		if !filepath.IsLocal(location) {
			return nil, errOutside(location)
		}
		resolved, err := locate(location)
		if err != nil {
			return nil, err
		}
		if _, ok := opened[resolved]; !ok {
			if opened[resolved], err = readFile(resolved); err != nil {
				return nil, err
			}
			files = append(files, opened[resolved])
		}
		return opened[resolved], nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m.files = append(m.files, files...)
	return m, nil
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > MaxFileBytes:
		return nil, fmt.Errorf("%s is over the limit of %d GiB for a model", path, MaxFileBytes>>30)
	}
	return os.ReadFile(path)
}

// beside resolves the location of external weights. When the model is itself a link, as in
// Hugging Face's cache, the folder of its target counts as its folder too.
func beside(model, location string) (string, error) {
	model, err := filepath.Abs(model)
	if err != nil {
		return "", err
	}
	weights := filepath.Join(filepath.Dir(model), location)
	resolved, err := filepath.EvalSymlinks(weights)
	if err != nil {
		return "", fmt.Errorf("its weights are in %q, which is missing; copy that file beside it", location)
	}
	folder, _ := filepath.EvalSymlinks(filepath.Dir(model))
	target, _ := filepath.EvalSymlinks(model)
	for _, allowed := range []string{folder, filepath.Dir(target)} {
		if relative, err := filepath.Rel(allowed, resolved); err == nil && filepath.IsLocal(relative) {
			return resolved, nil
		}
	}
	// The cache's blobs may be links in turn, into a store that repositories share.
	if blobs := linkedFolder(model); blobs != "" && blobs != folder && blobs == linkedFolder(weights) {
		return resolved, nil
	}
	return "", errOutside(location)
}

// linkedFolder returns the folder that a link points into, without following further links to files, or "".
func linkedFolder(link string) string {
	target, err := os.Readlink(link)
	if err != nil {
		return ""
	}
	if !filepath.IsAbs(target) {
		parent, _ := filepath.EvalSymlinks(filepath.Dir(link))
		target = filepath.Join(parent, target)
	}
	folder, _ := filepath.EvalSymlinks(filepath.Dir(target))
	return folder
}

func errOutside(location string) error {
	return fmt.Errorf("it names weights outside its folder, in %q", location)
}

func readExternal(where map[string]string, size int, open func(string) ([]byte, error)) ([]byte, error) {
	file, err := open(where["location"])
	if err != nil {
		return nil, err
	}
	offset, offsetErr := strconv.Atoi(cmp.Or(where["offset"], "0"))
	length, lengthErr := strconv.Atoi(cmp.Or(where["length"], strconv.Itoa(size)))
	if offsetErr != nil || lengthErr != nil || offset < 0 || length < 0 || length > len(file)-offset {
		return nil, fmt.Errorf("its weights file %q is cut off or belongs to another model; copy it again", where["location"])
	}
	return file[offset : offset+length], nil
}

var errCutOff = errors.New("the ONNX file is cut off, as by an interrupted download; fetch it again")

// notONNX says what a file is, given that it didn't parse.
func notONNX(data []byte, cause error) error {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(data) == 0:
		return errors.New("the file is empty, not an ONNX model")
	case starts("version https://git-lfs"):
		return errors.New("this is a Git LFS pointer, not the model; run `git lfs pull`")
	case starts("PK\x03\x04"), starts("\x80"):
		return errors.New("this is a zip or pickle file, such as a PyTorch checkpoint, not ONNX; export it with torch.onnx.export")
	case len(data) > 9 && string(data[6:10]) == "\x00\x00{\"":
		return errors.New("this is a safetensors file, which holds weights but no graph; export the model to ONNX")
	case starts("<"):
		return errors.New("this is a web page, not an ONNX model; download the raw file")
	case starts("\x08") && errors.Is(cause, io.ErrUnexpectedEOF):
		return errCutOff
	}
	return errors.New("this is not an ONNX model")
}
