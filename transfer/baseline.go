package transfer

// Model is what a baseline remembers of the model that made it.
type Model struct {
	Name       string `json:"name"` // without its folder
	SHA256     string `json:"sha256"`
	Layer      string `json:"layer"`
	LayerRule  string `json:"layer_rule"`
	Preprocess string `json:"preprocess"`
}
