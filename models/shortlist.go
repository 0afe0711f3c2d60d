package models

// Backbone is a pretrained model on Hugging Face, pinned to a commit.
type Backbone struct {
	Name     string `json:"name"`
	Revision string `json:"revision"`
	Licence  string `json:"licence"`
	Bytes    int64  `json:"bytes"` // of its weights, to download
}

// String returns the name with its revision, as [Open] takes it. No local path is mistaken for it, nor it for one.
func (b Backbone) String() string { return "hf:" + b.Name + "@" + b.Revision }

// Default is the model to use when none is named, as [Open] takes it. It is on the [Shortlist].
const Default = "hf:facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056"

// Shortlist returns openly licensed backbones that are worth comparing on any images, the fastest first.
// bench/shortlist.py holds the measurement that chose them.
func Shortlist() []Backbone {
	return []Backbone{
		{"timm/mobilenetv3_small_100.lamb_in1k", "76b303ec28c466e9df37f4745dfb7aef20ab87ae", "apache-2.0", 10_241_912},
		{"timm/efficientnet_b0.ra_in1k", "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a", "apache-2.0", 21_355_344},
		{"timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k", "7d3afdd0cf93ad84d986eb2d6bcc5812ebd0b106", "apache-2.0", 22_883_348},
		{"timm/vit_small_patch16_224.augreg_in21k_ft_in1k", "7e2c55630205e1266030f18370f4c6ed1a514b52", "apache-2.0", 88_216_496},
		{"timm/convnext_tiny.in12k_ft_in1k", "aa096f03029c7f0ec052013f64c819b34f8ad790", "apache-2.0", 114_374_272},
		{"facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "apache-2.0", 88_249_960},
	}
}
