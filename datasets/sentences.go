package datasets

import (
	"fmt"
	"strconv"
	"strings"
)

func (n Note) sentence() string {
	names := strings.Join(n.Names, ", ")
	switch n.Kind {
	case NoLabels:
		return "The images have no labels: those come from two or more class folders, or a manifest's label column."
	case SplitsPooled:
		var parts []string
		for i, split := range n.Names {
			parts = append(parts, split+" ("+strconv.Itoa(n.Counts[i])+")")
		}
		return "The images of the splits were pooled: " + strings.Join(parts, ", ") + "."
	case ClassRespelled:
		return fmt.Sprintf("The class %q was read as %q.", n.Names[0], n.Names[1])
	case LabelColumn:
		return fmt.Sprintf("The classes were read from the column %q.", names)
	case GroupsFound:
		return fmt.Sprintf("Groups that share a fold: %d, and %d images that match none.", n.Counts[0], n.Counts[1])
	case ClassesLimited:
		return fmt.Sprintf("With at most %d a class, %d of %d images were taken.", n.Counts[0], n.Counts[1], n.Counts[2])
	}
	return fmt.Sprintf("%s: %s %v.", strings.ReplaceAll(string(n.Kind), "_", " "), names, n.Counts)
}
