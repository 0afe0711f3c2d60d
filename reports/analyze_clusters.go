package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

func clusteringStat(c *analysis.Clustering) stat {
	switch {
	case c.Accuracy != nil:
		return stat{"Accuracy without labels", percent(*c.Accuracy), "by clustering; chance " + optional(c.Chance, percent)}
	case c.Proposed:
		return stat{"Clusters", count(c.Count), "proposed; " + SpellOption("Clusters") + " overrides it"}
	}
	return stat{"Clusters", count(c.Count), "as asked"}
}

func clusteringSection(a *analysis.Analysis) section {
	s := section{Name: "Clusters", Title: "Which groups appear without labels?"}
	c := a.Clustering
	if c == nil {
		return s
	}
	text := fmt.Sprintf("From their features alone, the images were sorted into %s.", counted(c.Count, "cluster"))
	if c.Accuracy != nil {
		text += fmt.Sprintf(" If each cluster stands for one class, %s of the images are in the right one.", percent(*c.Accuracy))
	}
	s.say(text + " The file " + ClustersName + " gives each image's cluster.")
	if len(c.Confusion) > 0 {
		s.show(confusionPanel(c.Confusion, a.Classes))
	}
	s.show(sizesPanel(c.Clusters))
	s.show(galleryPanels(c.Clusters, a.Classes)...)
	return s
}

func className(classes []analysis.ClassCount, class int) string {
	if class < 0 || class >= len(classes) {
		return "no label"
	}
	return classes[class].Name
}

func clusterName(cluster int) string { return "cluster " + strconv.Itoa(cluster) }

// embeddingPanel colours the images by class if they have one, and by cluster if not.
func embeddingPanel(c *analysis.Clustering, classes []analysis.ClassCount) panel {
	byClass, colour := len(classes) > 1, "cluster"
	series := make([]figure.Series, len(c.Clusters))
	if byClass {
		series, colour = make([]figure.Series, len(classes)+1), "class"
	}
	for _, point := range c.Embedding {
		group, name, tip := point.Cluster, clusterName(point.Cluster), point.Path
		if byClass {
			group, name, tip = (point.Class+len(series))%len(series), className(classes, point.Class), tip+", "+name
		}
		s := &series[group]
		s.Name, s.Style, s.Mark, s.Tips = name, figure.Nth(group), figure.Cloud, append(s.Tips, tip)
		s.X, s.Y = append(s.X, float64(point.At[0])), append(s.Y, float64(point.At[1]))
	}
	return panel{Title: "A map of the images", Figure: embeddingPlot(series),
		Caption: "Each mark is an image, coloured by " + colour + "; similar ones lie close together." + sampleNote(c)}
}

// sampleNote says so if the map shows only some of the images.
func sampleNote(c *analysis.Clustering) string {
	images := 0
	for _, cluster := range c.Clusters {
		images += cluster.Size
	}
	if images == len(c.Embedding) {
		return ""
	}
	return fmt.Sprintf(" These are %s of the %s, drawn at random.", count(len(c.Embedding)), count(images))
}

func embeddingPlot(series []figure.Series) figure.Plot {
	return figure.Plot{
		X:      figure.Axis{Label: "main direction", Bare: true},
		Y:      figure.Axis{Label: "second direction", Bare: true},
		Series: series,
	}
}

func confusionPanel(confusion [][]int, classes []analysis.ClassCount) panel {
	confusion, cut := first(confusion, maxRows)
	m := figure.Matrix{RowTitle: "class", ColumnTitle: "cluster"}
	if len(confusion[0]) > maxRows {
		cut += fmt.Sprintf(" Only the first %d clusters are drawn.", maxRows)
	}
	for cluster := range min(len(confusion[0]), maxRows) {
		m.Columns = append(m.Columns, strconv.Itoa(cluster))
	}
	for class, row := range confusion {
		m.Rows, m.Values = append(m.Rows, className(classes, class)), append(m.Values, floats(row))
	}
	return panel{Title: "Where each class went", Figure: m,
		Caption: "Images of each class in each cluster. Perfect clusters would fill only the diagonal." + cut}
}

func sizesPanel(clusters []analysis.ClusterSummary) panel {
	rows := figure.Rows{Axis: figure.Axis{Label: "images", Zero: true, Whole: true}}
	for i, cluster := range clusters {
		rows.Add(clusterName(i), figure.Estimate{Style: figure.Observed, Value: float64(cluster.Size)})
	}
	slices.SortStableFunc(rows.Rows, func(a, b figure.Row) int { return cmp.Compare(a.Estimates[0].Value, b.Estimates[0].Value) })
	var cut string
	rows.Rows, cut = first(rows.Rows, maxClassRows)
	return panel{Title: "Sizes of the clusters", Figure: rows, Caption: "Smallest first. A tiny cluster often holds outliers or copies." + cut}
}

func galleryPanels(clusters []analysis.ClusterSummary, classes []analysis.ClassCount) (panels []panel) {
	var typical, strays []strip
	for i, cluster := range clusters {
		label := capitalised(clusterName(i)) + ": " + counted(cluster.Size, "image")
		if most := cluster.Commonest; most != nil {
			label += fmt.Sprintf(", %s of them %s", count(most.Count), most.Name)
		}
		typical = appendStrip(typical, label, cluster.Typical, classes)
		strays = appendStrip(strays, label, cluster.Strays, classes)
	}
	if len(typical) > 0 {
		caption := "The images nearest to each cluster's centre, of whatever class."
		if len(typical) < len(clusters) {
			caption += fmt.Sprintf(" Only %d of the %s clusters are pictured; %s lists the images of all.", len(typical), count(len(clusters)), ClustersName)
		}
		panels = append(panels, panel{Title: "Typical images of each cluster", Strips: typical, Wide: true, Folded: len(typical) > maxMatrixClasses, Caption: caption})
	}
	if len(strays) > 0 {
		panels = append(panels, panel{Title: "Some images that fell with another class", Strips: strays, Folded: true})
	}
	return panels
}

// appendStrip adds a strip of the thumbnails that have a picture, if any do.
func appendStrip(strips []strip, label string, thumbnails []datasets.Thumbnail, classes []analysis.ClassCount) []strip {
	s := strip{Label: label}
	for _, t := range thumbnails {
		name := t.Path
		if class := className(classes, t.Class); t.Class >= 0 && len(classes) > 1 && !strings.Contains("/"+name, "/"+class+"/") {
			name = class + ": " + name
		}
		if t.JPEG != nil {
			s.Pictures = append(s.Pictures, picture{name, t.JPEG})
		}
	}
	if len(s.Pictures) == 0 {
		return strips
	}
	return append(strips, s)
}

func floats[T int | float32](values []T) []float64 {
	converted := make([]float64, len(values))
	for i, value := range values {
		converted[i] = float64(value)
	}
	return converted
}
