package simulate

// A Simulation is the result of [Run].
type Simulation struct {
	Schema      int          `json:"schema"`
	Seed        uint64       `json:"seed"`
	Experiments []Experiment `json:"experiments"`
}

// An Experiment draws one result of the theory over a simulation of it.
// Package reports writes its Title, Text and Finding, and the captions of its figures.
type Experiment struct {
	Name     string    `json:"name"` // selects it in Run
	Title    string    `json:"title"`
	Text     string    `json:"text"`    // what was simulated, and what the theory expects
	Finding  string    `json:"finding"` // what came out, in a sentence
	Measures []Measure `json:"measures"`
	Figures  []Figure  `json:"figures"`
}

// A Measure is a number that an experiment found.
type Measure struct {
	Name     string   `json:"name"`
	Observed float64  `json:"observed"`
	Expected *float64 `json:"expected,omitempty"` // the theory's value, where it has one
}

// A Figure is several series on one pair of axes.
type Figure struct {
	Title   string   `json:"title"`
	Caption string   `json:"caption"` // how to read it
	XLabel  string   `json:"x_label"`
	YLabel  string   `json:"y_label"`
	LogX    bool     `json:"log_x,omitempty"`
	LogY    bool     `json:"log_y,omitempty"`
	Series  []Series `json:"series"`
}

// A Series is a list of points and the way to draw them.
type Series struct {
	Name string     `json:"name"`
	Kind SeriesKind `json:"kind"`
	X    []float64  `json:"x"`
	Y    []float64  `json:"y"`
}

// SeriesKind says how a series is drawn.
type SeriesKind string

// The kinds of series.
const (
	Line      SeriesKind = "line"
	Points    SeriesKind = "points"
	Histogram SeriesKind = "histogram" // X holds the centres of equal bins, and Y their densities
)
