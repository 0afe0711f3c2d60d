package train

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
)

// checkpointFormat changes with anything that changes the course of training.
const checkpointFormat = 1

// state is all that training carries from one step to the next. Its file is gob, then the SHA-256 of that.
type state struct {
	Run          string // the images and options that it belongs to
	Step         int
	SquaredError float64 // a running mean
	Network      *network
}

// resume reads the checkpoint, or starts afresh if there is none.
func resume(data *images, o Options) (*state, error) {
	run := fmt.Sprint(checkpointFormat, data.digest, o.Steps, o.Lipschitz, o.Seed)
	file, err := os.ReadFile(o.Checkpoint)
	if o.Checkpoint == "" || errors.Is(err, fs.ErrNotExist) {
		rng := rand.New(rand.NewPCG(o.Seed, 0))
		return &state{Run: run, Network: newNetwork(data.shape.Size(), len(data.byClass), o.Lipschitz, rng)}, nil
	}
	if err != nil {
		return nil, err
	}
	var s state
	body := file[:max(len(file)-sha256.Size, 0)]
	if sum := sha256.Sum256(body); !bytes.Equal(sum[:], file[len(body):]) || gob.NewDecoder(bytes.NewReader(body)).Decode(&s) != nil {
		return nil, fmt.Errorf("the checkpoint %s is damaged: delete it to start again", o.Checkpoint)
	}
	if s.Run != run {
		return nil, fmt.Errorf("the checkpoint %s is from a run with other images or options: "+
			"repeat that command to finish it, or delete the file to start again", o.Checkpoint)
	}
	return &s, nil
}

func (s *state) save(path string) error {
	if path == "" {
		return nil
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(s); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	return atomicfile.WriteBytes(path, append(body.Bytes(), sum[:]...))
}
