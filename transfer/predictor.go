package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"math"
	"slices"
	"sync"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/models"
)

// The errors of a [Predictor]. They come wrapped, with the details.
var (
	ErrNotClassifier = errors.New("is not a classifier that rmtfeat wrote")
	ErrTakesImages   = errors.New("the classifier holds its backbone, so it takes images and not features")
	ErrTakesFeatures = errors.New("the classifier is a head without a backbone, so it takes features and not images")
	ErrOtherFeatures = errors.New("the features are not of the kind that the classifier was trained on")
)

// A Predictor runs a file from [Pipeline.ONNX]. It is safe for concurrent use.
type Predictor struct {
	Classes []string
	About   About

	model   *models.Model   // nil for a head alone
	head    *engine.Program // nil otherwise
	streams sync.Pool
}

// A Prediction is what a classifier makes of one image.
type Prediction struct {
	Path          string // empty for a picture or a row that was passed by itself
	Label         string
	Confidence    float32   // the probability of Label
	Probabilities []float32 // by class
	Novelty       float32   // above 1 for an image that is Unfamiliar
	Unfamiliar    bool      // it is unlike the training images, so that its confidence means little
}

// OpenPredictor reads a classifier's file. Of the options, only the engine, the device and the precision apply.
func OpenPredictor(ctx context.Context, path string, o models.Options) (*Predictor, error) {
	file, err := onnx.Load(path)
	if unread, ok := errors.AsType[*fs.PathError](err); ok && unread.Path == path {
		return nil, fmt.Errorf("can't read the classifier %s: %w", path, unread.Err)
	} else if err != nil {
		return nil, fmt.Errorf("%s %w: %w", path, ErrNotClassifier, err)
	}
	p := &Predictor{}
	err = errors.Join(json.Unmarshal([]byte(file.Metadata[aboutKey]), &p.About), json.Unmarshal([]byte(file.Metadata[classesKey]), &p.Classes))
	if p.About.Format > classifierFormat {
		return nil, fmt.Errorf("%s was written by a later release of rmtfeat; upgrade to use it", path)
	}
	if err != nil || p.About.Format < 1 || len(file.Inputs) != 1 {
		return nil, fmt.Errorf("%s %w", path, ErrNotClassifier)
	}
	var width int
	if file.Inputs[0].Name == headInput {
		file.Outputs = []onnx.Value{{Name: file.Add("Concat", onnx.Attrs{"axis": 1}, probabilitiesOutput, noveltyOutput), Type: onnx.Float32}}
		if p.head, err = engine.Compile(file, [][]int{{1, p.About.Input.Dimension}}, engine.Options{}); err != nil {
			return nil, fmt.Errorf("%s %w: %w", path, ErrNotClassifier, err)
		}
		width = p.head.OutputSize()
	} else {
		o = models.Options{Engine: o.Engine, Device: o.Device, Precision: o.Precision, Outputs: []string{probabilitiesOutput, noveltyOutput}}
		if p.model, err = models.Open(ctx, path, o); err != nil {
			return nil, err
		}
		width = p.model.Info.Dimension
	}
	if width != len(p.Classes)+1 || width < 3 {
		return nil, fmt.Errorf("%s %w: it names %d classes for %d probabilities", path, ErrNotClassifier, len(p.Classes), width-1)
	}
	return p, nil
}

// PredictFile classifies the content of an image file, which it reads as the training images were read.
func (p *Predictor) PredictFile(data []byte) (Prediction, error) {
	if p.model == nil {
		return Prediction{}, ErrTakesFeatures
	}
	content, err := datasets.ContentOf(data, p.About.BitDepth)
	if err != nil {
		return Prediction{}, err
	}
	picture, err := content.Pictures()(p.model.ResizedSide())
	if err != nil {
		return Prediction{}, err
	}
	return p.Predict(picture)
}

// Predict classifies an upright, opaque picture of any size.
func (p *Predictor) Predict(picture image.Image) (_ Prediction, err error) {
	if p.model == nil {
		return Prediction{}, ErrTakesFeatures
	}
	stream, ok := p.streams.Get().(*models.Stream)
	if !ok {
		if stream, err = p.model.NewStream(); err != nil {
			return Prediction{}, err
		}
	}
	defer p.streams.Put(stream)
	stream.Add(picture)
	outputs, err := stream.Run()
	if err != nil {
		return Prediction{}, err
	}
	return p.prediction(outputs[0])
}

// PredictRow classifies a backbone's features, with a head that was written without the backbone.
func (p *Predictor) PredictRow(row []float32) (Prediction, error) {
	if p.head == nil {
		return Prediction{}, ErrTakesImages
	}
	if len(row) != p.About.Input.Dimension {
		return Prediction{}, fmt.Errorf("%w: they have %d dimensions, not %d", ErrOtherFeatures, len(row), p.About.Input.Dimension)
	}
	stream, ok := p.streams.Get().(*engine.Stream)
	if !ok {
		stream = p.head.NewStream()
	}
	defer p.streams.Put(stream)
	output := make([]float32, p.head.OutputSize())
	stream.Run([][]float32{row}, output)
	return p.prediction(output)
}

// prediction reads the probabilities, followed by the novelty.
func (p *Predictor) prediction(output []float32) (Prediction, error) {
	if slices.ContainsFunc(output, func(v float32) bool { return math.IsNaN(float64(v)) }) {
		return Prediction{}, fmt.Errorf("the classifier gives %w", features.ErrNotFinite)
	}
	k := len(p.Classes)
	confidence := slices.Max(output[:k])
	return Prediction{
		Label: p.Classes[slices.Index(output, confidence)], Confidence: confidence, Probabilities: slices.Clone(output[:k]),
		Novelty: output[k], Unfamiliar: output[k] > 1,
	}, nil
}
