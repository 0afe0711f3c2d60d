package backbone

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// timmFamily is a set of timm's architectures that one builder serves.
type timmFamily struct {
	names   string // leaves out variants that differ without a trace in their weights, such as resnetblur50
	build   func(*builder, string) string
	head    string
	visible string                 // the arguments whose whole effect shows in the weights
	adjust  func(c *Config) string // sets what the name implies, and returns the other arguments that are understood
}

var timmFamilies = []timmFamily{
	{
		`(wide_|se)?resne(t|xt)\d+[cdst]?(_2|_\d+x\d+d)?`, (*builder).resNet, "fc",
		"layers channels cardinality base_width stem_width stem_type avg_down", func(*Config) string { return "act_layer" },
	},
	{`vgg\d+(_bn)?`, (*builder).vgg, "head.fc", "mlp_ratio", nil},
	{`densenet\d+`, (*builder).denseNet, "classifier", "growth_rate block_config bn_size", nil},
	{
		`convnext(v2)?_(atto|femto|pico|nano|tiny|small|base|x{0,2}large|huge)(_ols|_hnf|_mlp)?`, (*builder).convNeXt, "head.fc",
		"depths dims kernel_sizes patch_size ls_init_value conv_mlp conv_bias use_grn head_norm_first head_hidden_size", adjustConvNeXt,
	},
	{
		`(tf_)?(efficientnet(_b\d|_l2|_lite\d|v2_(b\d|rw_[tsm]|[sml]|xl))|mobilenetv2_\d+d?|mobilenetv3_(large|small)(_minimal)?_\d+d?)|tinynet_[a-e]`,
		(*builder).efficientNet, "classifier", "", adjustEfficientNet,
	},
	{
		`(vit|deit3?)_(` + strings.Join(slices.Sorted(maps.Keys(attentionHeads)), "|") + `)(_distilled)?_patch\d+` +
			`(_plus|_reg\d|_dinov2|_clip|_quickgelu|_siglip|_gap|_map|_\d+|_miil)+`,
		(*builder).visionTransformer, "head",
		"depth embed_dim patch_size mlp_ratio qkv_bias proj_bias init_values class_token reg_tokens no_embed_class pre_norm final_norm fc_norm " +
			"dynamic_img_size", adjustViT,
	},
}

// harmless matches the arguments that only matter in training, or that show in any model's first and last weights.
var harmless = regexp.MustCompile(`^(num_classes|in_chans|(\w+_)?drop(_path|_block)?_rate|weight_init|fix_init|zero_init_last|head_init_scale|bn_momentum)$`)

func parseTimm(file arguments) (*Config, error) {
	c, args := &Config{}, arguments{}
	if err := file.read(map[string]any{"architecture": &c.name, "model_args": &args}); err != nil {
		return nil, err
	}
	c.name, _, _ = strings.Cut(c.name, ".") // A tag may follow.
	i := slices.IndexFunc(timmFamilies, func(f timmFamily) bool { return c.is(`^(` + f.names + `)$`) })
	if i < 0 {
		return nil, unsupported("timm's architecture %q can't be built from its weights alone", c.name)
	}
	family, understood := timmFamilies[i], ""
	c.build, c.head = family.build, family.head
	if family.adjust != nil {
		understood = family.adjust(c)
	}
	if !args.sets("global_pool") { // Older files record it only at the top.
		args["global_pool"] = file["global_pool"]
	}
	return c, c.applyTimmArguments(args, strings.Fields(family.visible), strings.Fields(understood))
}

func (c *Config) applyTimmArguments(args arguments, visible, understood []string) (err error) {
	targets := map[string]any{"act_layer": &c.Activation, "norm_eps": &c.Epsilon, "num_heads": &c.Heads, "img_size": &c.size}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		switch {
		case harmless.MatchString(name), slices.Contains(visible, name):
		case slices.Contains(understood, name):
			err = cmp.Or(err, args.read(map[string]any{name: targets[name]}))
		case name == "output_stride":
			err = cmp.Or(err, args.require(name, "32"))
		case name == "global_pool" && c.Pool == "":
			err = cmp.Or(err, args.require(name, `"avg"`))
		case name == "global_pool" && c.Pool == classAndTeacher:
			err = cmp.Or(err, args.require(name, `"token"`))
		case name == "global_pool":
			err = cmp.Or(err, args.require(name, `"token"`, `"avg"`, `"map"`), args.read(map[string]any{name: &c.Pool}))
		default:
			err = cmp.Or(err, args.require(name))
		}
	}
	return err
}

// is tells whether the architecture's name matches a pattern.
func (c *Config) is(pattern string) bool { return regexp.MustCompile(pattern).MatchString(c.name) }

func adjustConvNeXt(c *Config) string {
	c.Activation, c.Epsilon = gelu, 1e-6
	if c.is(`xxlarge`) {
		c.Epsilon = 1e-5
	}
	return "act_layer norm_eps"
}

func adjustEfficientNet(c *Config) string {
	c.Activation, c.Strides = silu, []int{1, 2, 2, 2, 1, 2, 1}
	switch {
	case c.is(`lite|mobilenetv2`):
		c.Activation = relu6
	case c.is(`v3_large`):
		c.Activation, c.HardGates, c.ReluStages = hardSwish, true, 3
	case c.is(`v3_small`):
		c.Activation, c.HardGates, c.ReluStages = hardSwish, true, 2
		c.Strides = []int{2, 2, 2, 1, 2, 1}
	}
	if c.is(`minimal`) {
		c.Activation = relu
	}
	if c.is(`^tf_`) {
		c.Epsilon, c.SamePadding = 1e-3, true
	}
	return ""
}

// attentionHeads gives the usual number for each size in a name.
var attentionHeads = map[string]int{
	"tiny": 3, "xsmall": 4, "wee": 4, "little": 5, "small": 6, "medium": 8, "mediumd": 8, "betwixt": 10, "base": 12,
	"so150m2": 13, "so150m": 14, "large": 16, "so400m": 16, "huge": 16, "giant": 16, "giantopt": 16, "gigantic": 16,
}

func adjustViT(c *Config) string {
	c.Activation, c.Epsilon, c.Pool, c.Antialias = gelu, 1e-6, classToken, true
	c.Heads = attentionHeads[strings.Split(c.name, "_")[1]]
	switch {
	case c.is(`_plus_`):
		c.Heads = 14
	case c.is(`base_patch16_gap`):
		c.Heads = 16
	case c.is(`giant.*dinov2`):
		c.Heads, c.Activation = 24, silu
	case c.is(`quickgelu`):
		c.Activation = quickGelu
	case c.is(`(patch32|giantopt_patch16|so400m_patch16)_siglip|large_patch16_siglip.*_512`):
		c.Activation = geluTanh
	}
	if c.is(`_clip_`) {
		c.Epsilon = 1e-5
	}
	switch {
	case c.is(`_gap_`):
		c.Pool = patchMean
	case c.is(`_siglip_|_map_`):
		c.Pool = attentionPool
	case c.is(`distilled`):
		c.Pool, c.renames = classAndTeacher, []rename{drop(`^head(_dist)?\.`)} // Neither head reads the mean.
	}
	return "act_layer num_heads img_size"
}
