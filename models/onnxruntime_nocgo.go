//go:build !cgo

package models

import "errors"

func newONNXRuntime(string) (backend, error) {
	return nil, errors.New("this build has no ONNX Runtime engine; " +
		"build rmtfeat where there is a C compiler, with `CGO_ENABLED=1 go install ./cmd/rmtfeat`")
}
