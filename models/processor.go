package models

import (
	"cmp"
	"encoding/json"
	"errors"
	"image"
	"regexp"
	"slices"
	"strings"
)

// processor is an image processor of transformers: the members of its file, and what its class does with them.
type processor struct {
	Size          processorSize
	CropSize      processorSize `json:"crop_size"`
	DoCenterCrop  bool          `json:"do_center_crop"`
	CropPct       float64       `json:"crop_pct"`
	Square        bool          `json:"default_to_square"` // whether a bare size is that of both sides, or of the shorter
	Resample      int
	DoRescale     bool       `json:"do_rescale"`
	RescaleFactor float64    `json:"rescale_factor"`
	RescaleOffset bool       `json:"rescale_offset"`
	DoNormalize   bool       `json:"do_normalize"`
	Mean          perChannel `json:"image_mean"`
	Std           perChannel `json:"image_std"`
	IncludeTop    bool       `json:"include_top"` // EfficientNet's second division by the deviation
	FlipChannels  bool       `json:"do_flip_channel_order"`

	class string
}

// Pillow's numbers for two filters.
const (
	bilinear = 2
	bicubic  = 3
)

// processorClass gives the values that a class has for what its file leaves out.
type processorClass struct {
	names         string // of the classes, and of the types of model that use them, in lower case
	normalisation string
	resample      int
	square        bool
	size, crop    int // A crop of 0 is none.
}

var processorClasses = []processorClass{
	{"vit swin swinv2 dinat ijepa swiftformer vit_mae vit_msn", "symmetric", bilinear, true, 224, 0},
	{"deit", "symmetric", bicubic, true, 256, 224},
	{"beit data2vec-vision siglip siglip_vision_model", "symmetric", bicubic, true, 224, 0},
	{"clip clip_vision_model chineseclip chinese_clip bit dinov2 focalnet hiera", "clip", bicubic, false, 224, 224},
	{"blip", "clip", bicubic, true, 384, 0},
	{"convnext convnextv2 cvt regnet resnet", "symmetric", bicubic, false, 384, 0},
	{"efficientnet", "symmetric", bicubic, true, 346, 0},
	{"mobilevit mobilevitv2", "unit", bicubic, false, 224, 256},
	{"mobilenetv1 mobilenetv2 mobilenet_v1 mobilenet_v2", "symmetric", bilinear, false, 256, 224},
	{"levit", "imagenet", bicubic, false, 224, 224},
	{"poolformer", "imagenet", bicubic, false, 224, 224},
	{"dinov3vit dinov3_vit", "imagenet", bilinear, true, 224, 0},
	{"pvt pvt_v2", "imagenet", bicubic, true, 224, 0},
	{"segformer", "imagenet", bilinear, true, 512, 0},
}

// newProcessor returns the defaults of a class. For an unknown one they are a guess from which members the file has.
func newProcessor(name string, file map[string]json.RawMessage) processor {
	p := processor{DoRescale: true, RescaleFactor: 1.0 / 255, DoNormalize: true, Resample: bilinear}
	flips := string(file["do_flip_channels"]) == "true" || string(file["do_flip_channel_order"]) == "true"
	if name == "" && flips {
		name = "mobilevit"
	}
	i := slices.IndexFunc(processorClasses, func(c processorClass) bool { return slices.Contains(strings.Fields(c.names), name) })
	if i < 0 {
		p.DoCenterCrop = file["crop_size"] != nil
		p.Square = !p.DoCenterCrop && file["crop_pct"] == nil
		if file["crop_pct"] != nil {
			p.class = map[bool]string{false: "convnext", true: "poolformer"}[p.DoCenterCrop]
		}
		return p
	}
	c := processorClasses[i]
	n := convention(c.normalisation, input{}).normalisation
	p.class, p.Resample, p.Square = strings.Fields(c.names)[0], c.resample, c.square
	p.Mean, p.Std = perChannel(n.mean).over(255), perChannel(n.deviation).over(255)
	p.Size, p.CropSize, p.DoCenterCrop = processorSize{bare: c.size}, processorSize{bare: cmp.Or(c.crop, 224)}, c.crop > 0
	switch p.class {
	case "convnext":
		p.CropPct = 0.875
	case "poolformer":
		p.CropPct = 0.9
	case "efficientnet":
		p.IncludeTop, p.CropSize.bare = true, 289
	case "mobilevit":
		p.FlipChannels = true
	}
	return p
}

var classSuffix = regexp.MustCompile(`(ImageProcessor|FeatureExtractor)(Fast|Pil)?$`)

// parseProcessor reads an image processor as AutoImageProcessor does. modelType gives its class if the file doesn't.
func parseProcessor(text []byte, modelType string) (preprocessing, error) {
	var file map[string]json.RawMessage
	var named struct {
		Processor string `json:"image_processor_type"`
		Extractor string `json:"feature_extractor_type"`
	}
	if err := cmp.Or(json.Unmarshal(text, &file), json.Unmarshal(text, &named)); err != nil {
		return preprocessing{}, err
	}
	for member, value := range file { // To Python, a step that is null is off.
		switch {
		case string(value) != "null":
		case strings.HasPrefix(member, "do_"):
			file[member] = json.RawMessage("false")
		default:
			delete(file, member)
		}
	}
	p := newProcessor(strings.ToLower(classSuffix.ReplaceAllString(cmp.Or(named.Processor, named.Extractor, modelType), "")), file)
	text, _ = json.Marshal(file) // It was decoded from JSON.
	if err := json.Unmarshal(text, &p); err != nil {
		return preprocessing{}, err
	}
	return p.preprocessing()
}

// processorSize is written as an object, as [height, width], or in older files as one number.
type processorSize struct {
	Height, Width int
	ShortestEdge  int `json:"shortest_edge"`
	bare          int
}

func (s *processorSize) UnmarshalJSON(text []byte) error {
	*s = processorSize{}
	if json.Unmarshal(text, &s.bare) == nil {
		return nil
	}
	if sides := []int{}; json.Unmarshal(text, &sides) == nil && len(sides) == 2 {
		s.Height, s.Width = sides[0], sides[1]
		return nil
	}
	type object processorSize
	return json.Unmarshal(text, (*object)(s))
}

func (s processorSize) point() image.Point {
	return image.Pt(cmp.Or(s.Width, s.ShortestEdge, s.bare), cmp.Or(s.Height, s.ShortestEdge, s.bare))
}

func (c processor) preprocessing() (preprocessing, error) {
	p := preprocessing{
		normalisation: c.normalisation(),
		filter:        map[int]string{0: "nearest", 1: "lanczos", bilinear: "bilinear", bicubic: "bicubic", 4: "box", 5: "hamming"}[c.Resample],
		fit:           fitSquash,
		kept:          1,
		roundDown:     true,
		size:          c.Size.point(),
	}
	if c.Size.ShortestEdge > 0 || c.Size.bare > 0 && !c.Square {
		p.fit = fitCrop
	}
	resized := p.size
	enlarge := func(share float64) image.Point {
		return image.Pt(int(float64(p.size.X)/share), int(float64(p.size.Y)/share))
	}
	switch {
	case c.class == "convnext" && p.size.X >= 384:
		p.fit = fitSquash
	case (c.class == "convnext" || c.class == "poolformer") && c.CropPct > 0:
		resized = enlarge(c.CropPct)
		if p.size.X == p.size.Y {
			p.fit = fitCrop
		}
	case c.class == "levit" && p.fit == fitCrop:
		resized = enlarge(224.0 / 256)
	}
	if c.DoCenterCrop {
		p.size = c.CropSize.point()
	}
	if resized == (image.Point{}) {
		return p, nil
	}
	p.kept = float64(p.size.X) / float64(resized.X)
	if off := p.target(input{width: p.size.X, height: p.size.Y}).Y - resized.Y; p.kept > 0 && max(off, -off) > 1 {
		return p, errors.New("its size and its crop_size have different proportions")
	}
	return p, nil
}

// normalisation folds the processor's steps, (v·rescale − offset − mean)/std, into one.
func (c processor) normalisation() normalisation {
	rescale, mean, std := 1.0, perChannel{}, perChannel{1, 1, 1}
	if c.DoNormalize && c.class != "mobilevit" { // MobileViT's files may give a mean, but its processor never uses one.
		mean, std = c.Mean, c.Std
	}
	if c.DoRescale {
		rescale = c.RescaleFactor
	}
	for i := range 3 {
		if c.DoRescale && c.RescaleOffset {
			mean[i]++
		}
		if c.IncludeTop {
			std[i] *= c.Std[i]
		}
	}
	return normalisation{mean: mean.over(rescale), deviation: std.over(rescale), bgr: c.FlipChannels}
}
