package datasets

import "strings"

// SplitNamed returns [Train], [Validation] or [Test] for a usual spelling of one, and otherwise "".
func SplitNamed(name string) string {
	switch strings.ToLower(name) {
	case "train", "training":
		return Train
	case "val", "valid", "validation", "dev":
		return Validation
	case "test", "testing":
		return Test
	}
	return ""
}
