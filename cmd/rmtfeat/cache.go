package main

import (
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

func init() { commands = append(commands, cacheCommand) }

func cacheCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show or clear the cached features and downloaded models",
		Long: `The cache keeps every vector once computed, by the content of the image and the model, so that a
second run, a renamed file or one more image repeats no work. RMTFEAT_CACHE moves it.
Beyond 10 GB, or a size such as 50GB in RMTFEAT_CACHE_SIZE, the vectors used longest ago are dropped.`,
		Example: `  rmtfeat cache
  rmtfeat cache clear`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON instead of the table")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return showCache(cmd, *asJSON) }
	cmd.AddCommand(clearCacheCommand())
	return cmd
}

func showCache(cmd *cobra.Command, asJSON bool) error {
	cache, err := features.DefaultCache()
	if err != nil {
		return err
	}
	usage, err := cache.Usage()
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(cmd, usage)
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	printf(w, "Cache: %s, for up to %s MB of features\n\n", usage.Folder, words.Count(usage.LimitBytes/1e6))
	if len(usage.Features) == 0 {
		printf(w, "No features.\n")
	} else {
		printf(w, "model\tlayer\tpreprocess\tprecision\timages\tMB\n")
	}
	for _, u := range usage.Features {
		m := u.Model
		printf(w, "%s\t%s\t%s\t%s\t%s\t%.1f\n", m.Name, m.Layer, m.Preprocess, m.Precision, words.Count(u.Images), float64(u.Bytes)/1e6)
	}
	printf(w, "\nDownloaded models: %.1f MB\n", float64(usage.DownloadBytes)/1e6)
	return w.Flush()
}

func clearCacheCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "clear",
		Short:   "Delete the cached features",
		Example: "  rmtfeat cache clear --downloads",
		Args:    cobra.NoArgs,
	}
	downloads := cmd.Flags().Bool("downloads", false, "delete the downloaded models too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cache, err := features.DefaultCache()
		if err == nil {
			err = cache.Clear(*downloads)
		}
		if err != nil {
			return err
		}
		return showCache(cmd, false)
	}
	return cmd
}
