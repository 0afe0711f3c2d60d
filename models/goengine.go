package models

import "errors"

func newGoEngine(bool) (backend, error) {
	return nil, errors.New("the Go engine is not built yet; use --engine onnxruntime")
}
