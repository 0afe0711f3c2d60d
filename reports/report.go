// Package reports renders the results of package analysis.
package reports

import (
	"encoding/json"
	"io"
)

// JSON writes a result as indented JSON.
func JSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
