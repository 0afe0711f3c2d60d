package datasets_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/rmtfeat/rmtfeat/datasets"
)

func ExampleOpenFS() {
	folder := fstest.MapFS{"train/cat/1.jpg": {}, "train/dog/1.jpg": {}, "test/cat/2.jpg": {}, "README.md": {}}
	source, err := datasets.OpenFS(folder, datasets.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, item := range source.Items {
		fmt.Println(item.Path, source.Classes[item.Label], item.Split)
	}
	// Output:
	// test/cat/2.jpg cat test
	// train/cat/1.jpg cat train
	// train/dog/1.jpg dog train
}
