// Command engine prints how many samples of noise a model runs in a second, on all cores, start-up left out.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	onnxgo "github.com/owulveryck/onnx-go"
	"github.com/owulveryck/onnx-go/backend/x/gorgonnx"
	"gorgonia.org/tensor"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

func main() {
	baseline := flag.Bool("onnx-go", false, "run on onnx-go instead")
	duration := flag.Duration("for", 2*time.Second, "how long to run")
	flag.Parse()
	m := must(onnx.Load(flag.Arg(0)))
	dims := append([]int{1}, m.Inputs[0].Dims[1:]...)
	prepare := onOurEngine
	if *baseline {
		prepare = onONNXGo
	}
	streams := prepare(m, dims)
	var samples atomic.Int64
	start := time.Now()
	parallel.For(len(streams), func(i int) {
		for time.Since(start) < *duration {
			samples.Add(int64(streams[i]()))
		}
	})
	fmt.Println(float64(samples.Load()) / time.Since(start).Seconds())
}

// A stream runs one batch and returns its size.
type stream func() int

func onOurEngine(m *onnx.Model, dims []int) (streams []stream) {
	program := must(engine.Compile(m, [][]int{dims}, engine.Options{}))
	for range runtime.GOMAXPROCS(0) {
		s, input, output := program.NewStream(), noise(program.Batch(), dims), make([]float32, program.Batch()*program.OutputSize())
		streams = append(streams, func() int {
			s.Run([][]float32{input}, output)
			return program.Batch()
		})
	}
	return streams
}

func onONNXGo(m *onnx.Model, dims []int) (streams []stream) {
	m.Inputs[0].Dims = dims
	for range runtime.GOMAXPROCS(0) {
		graph := gorgonnx.NewGraph()
		model := onnxgo.NewModel(graph)
		check(model.UnmarshalBinary(m.Marshal()))
		check(model.SetInput(0, tensor.New(tensor.WithShape(dims...), tensor.WithBacking(noise(1, dims)))))
		streams = append(streams, func() int {
			check(graph.Run())
			return 1
		})
	}
	return streams
}

func noise(samples int, dims []int) []float32 {
	values := make([]float32, samples*must(onnx.Count(dims)))
	for i := range values {
		values[i] = float32(rand.NormFloat64())
	}
	return values
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
