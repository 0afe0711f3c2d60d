package transfer

import (
	"context"
	"encoding/json"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/models"
)

// The names in a classifier's file. Other programs use them, so they can't change.
const (
	headInput           = "backbone_features"
	probabilitiesOutput = "probabilities"
	featuresOutput      = "features"
	noveltyOutput       = "novelty"
	classesKey          = "classes"
	aboutKey            = "rmtfeat"
)

// ONNX returns the pipeline as one file that states this score, behind as much as it needs of the backbone that gave its
// features. Without a backbone the file's input is a row of those features.
func (p *Pipeline) ONNX(ctx context.Context, backbone *models.Model, score Score) ([]byte, error) {
	g, taps, err := p.startGraph(ctx, backbone)
	if err != nil {
		return nil, err
	}
	for i, part := range p.Mixture.Parts {
		taps[i] = part.addTo(g, taps[i])
	}
	x := taps[0]
	if len(taps) > 1 {
		x = g.Add("Concat", map[string]any{"axis": 1}, taps...)
	}
	var weights mat.Dense
	weights.Scale(1/p.Temperature, p.Head.Weights)
	logits := g.Add("MatMul", nil, addCentring(g, x, p.Head.Mean), addMatrix(g, &weights))
	g.Output(probabilitiesOutput, g.Add("Softmax", map[string]any{"axis": 1}, logits), len(p.Classes))
	g.Output(featuresOutput, x, p.Mixture.Dimension())
	g.Output(noveltyOutput, p.Novelty.addTo(g, x), 1)

	about := p.about
	about.Layers, about.Accuracy, about.Interval = p.Mixture.Name, score.Accuracy, score.Interval
	for key, value := range map[string]any{classesKey: p.Classes, aboutKey: about} {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		g.Metadata[key] = string(text)
	}
	return g.Bytes()
}

// startGraph returns a graph with a tensor for each part of the mixture.
func (p *Pipeline) startGraph(ctx context.Context, backbone *models.Model) (g *models.Graph, taps []string, err error) {
	if backbone == nil {
		g = models.NewGraph(headInput, p.about.Input.Dimension)
	} else if g, err = backbone.Export(ctx, p.Mixture.Depth()); err != nil {
		return nil, nil, err
	}
	for _, part := range p.Mixture.Parts {
		if backbone == nil {
			taps = append(taps, g.Add("Slice", nil, g.Taps[0], g.Ints(part.Offset), g.Ints(part.Offset+part.Width), g.Ints(1)))
		} else {
			taps = append(taps, g.Taps[part.Index])
		}
	}
	return g, taps, nil
}

func (c Component) addTo(g *models.Graph, x string) string {
	if c.Centre == nil {
		return x
	}
	u := g.Add("Mul", nil, g.Add("Sub", nil, x, g.Floats(c.Centre, c.Width)), g.Floats(c.Scale, c.Width))
	return g.Add("Mul", nil, addUnitLength(g, u), addScalar(g, float64(c.Weight)))
}

func (n *Novelty) addTo(g *models.Graph, x string) string {
	inside := g.Add("MatMul", nil, addUnitLength(g, addCentring(g, x, n.Centre)), addMatrix(g, n.Axes))
	outside := g.Add("Sub", nil, addScalar(g, 1), g.Reduce("ReduceSum", g.Add("Mul", nil, inside, inside), 1))
	return g.Add("Div", nil, outside, addScalar(g, n.Threshold))
}

// addUnitLength adds MinLength to the divisor, since Max doesn't broadcast at the oldest opset that a backbone may have.
func addUnitLength(g *models.Graph, x string) string {
	return g.Add("Div", nil, x, g.Add("Add", nil, g.Reduce("ReduceL2", x, 1), addScalar(g, MinLength)))
}

func addCentring(g *models.Graph, x string, centre []float64) string {
	return g.Add("Sub", nil, x, g.Floats(collect.Float32s(centre), len(centre)))
}

func addMatrix(g *models.Graph, m *mat.Dense) string {
	rows, columns := m.Dims()
	return g.Floats(collect.Float32s(mat.DenseCopyOf(m).RawMatrix().Data), rows, columns)
}

func addScalar(g *models.Graph, value float64) string { return g.Floats([]float32{float32(value)}) }
