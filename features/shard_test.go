package features

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
)

func writeShards(t *testing.T, source *datasets.Source, model *models.Model, count int) []string {
	t.Helper()
	dir, paths := t.TempDir(), make([]string, count)
	for i := range count {
		paths[i] = filepath.Join(dir, fmt.Sprintf("part%d.npz", i))
		if err := extractOne(t, source, model, Options{Shard: Shard{i, count}}).Write(paths[i]); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func TestShardsEqualASingleRun(t *testing.T) {
	source, model := sourceOf(t, messyPhotos(), datasets.Options{Groups: `([56])\.`}), backbone(t, "net", 1, models.Options{})
	want := extractOne(t, source, model, Options{})
	for _, count := range []int{1, 3, 40} { // With 40, some are empty and one has only an unreadable file.
		paths := writeShards(t, source, model, count)
		dir := filepath.Dir(paths[0])
		slices.Reverse(paths)
		for _, given := range [][]string{paths, {dir}, {filepath.Join(dir, "part*")}} {
			got, err := Read(given...)
			if err != nil {
				t.Fatal(err)
			}
			wantSame(t, got, want)
		}
	}
}

func TestWrongShardsAreNamed(t *testing.T) {
	source, model := sourceOf(t, photos(), datasets.Options{}), backbone(t, "net", 1, models.Options{})
	good := writeShards(t, source, model, 3)
	otherModel := writeShards(t, source, backbone(t, "net", 2, models.Options{}), 3)
	otherData := writeShards(t, sourceOf(t, messyPhotos(), datasets.Options{}), model, 3)
	otherCount := writeShards(t, source, model, 4)
	for _, c := range []struct{ paths, want []string }{
		{good[1:2], []string{"0/3, 2/3 missing"}},
		{append(good, good[1]), []string{"shard 1/3 is given twice", good[1]}},
		{[]string{good[0], good[1], otherModel[2]}, []string{"2/3 missing", otherModel[2], "models or settings differ"}},
		{[]string{otherData[0], good[1], good[2]}, []string{otherData[0], "lists of images differ"}},
		{append(good, otherCount[3]), []string{otherCount[3], "one is of 4 shards and the other of 3"}},
	} {
		_, err := Read(c.paths...)
		wantError(t, err, c.want...)
	}
	files := ReadAll(t.Context(), datasets.Options{}, slices.Concat(good, []string{"absent.npz"}, otherModel)...)
	if len(files) != 3 || files[0].Err == nil || files[1].Set == nil || files[2].Set == nil {
		t.Errorf("two models' shards and a missing file gave %+v", files)
	}
}

func TestParseShard(t *testing.T) {
	for text, want := range map[string]string{"4/4": "count from 0 to 3", "-1/4": "count from 0", "0/0": "I/N", "3": "I/N", "": "I/N", "0/999999": "limit"} {
		_, err := ParseShard(text)
		wantError(t, err, want)
	}
}
