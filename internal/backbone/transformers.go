package backbone

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// transformersClass matches the classes whose weights are an image model, perhaps with a known head.
var transformersClass = regexp.MustCompile(`^(ViT|DeiT|Dinov2(WithRegisters)?|(CLIP|Siglip)(Vision)?|ConvNext(V2)?|ResNet)` +
	`(Model(WithProjection)?|ForImageClassification(WithTeacher)?)$`)

// parseTransformers reads only the members that change the features. Like transformers, it ignores unknown ones.
func parseTransformers(args arguments) (*Config, error) {
	c, classes := &Config{}, []string{}
	if err := args.read(map[string]any{"model_type": &c.name, "architectures": &classes}); err != nil {
		return nil, err
	}
	for _, name := range []string{"auto_map", "quantization_config"} {
		if args.sets(name) { // transformers alone couldn't load these either, so they are no UnsupportedError.
			return nil, fmt.Errorf("its config.json sets %s, so it needs code from outside transformers; export it with torch.onnx.export", name)
		}
	}
	var err error
	class := strings.Join(classes, ",")
	switch c.name {
	case "vit", "deit", "dinov2", "dinov2_with_registers", "clip", "clip_vision_model", "siglip", "siglip_vision_model":
		err = c.readViT(args, class)
	case "convnext", "convnextv2":
		err = c.readConvNeXt(args)
	case "resnet":
		err = c.readResNet(args)
	default:
		if !slices.ContainsFunc([]string{"image_size", "num_channels", "patch_size", "vision_config", "backbone_config"}, args.sets) {
			return nil, fmt.Errorf("it is a model of the type %q, which takes no images", c.name)
		}
		return nil, unsupported("transformers' model_type %q can't be built from its weights alone", c.name)
	}
	if class != "" && !transformersClass.MatchString(class) {
		return nil, args.refuse("architectures")
	}
	return c, cmp.Or(err, args.require("pruned_heads", "{}"))
}

func (c *Config) readViT(args arguments, class string) error {
	c.build, c.head = (*builder).visionTransformer, "classifier"
	c.Activation, c.Epsilon, c.Heads, c.Pool, c.size = gelu, 1e-12, 12, classToken, pair{224, 224}
	classifies := strings.HasSuffix(class, "ForImageClassification")
	// The pooler of a ViT is untrained in most checkpoints, and its classifier doesn't read it.
	c.renames = []rename{replace(`^(vit|deit|dinov2|dinov2_with_registers|vision_model)\.`, ""), drop(`^(pooler\.|embeddings\.mask_token|text_|logit_)`)}
	switch {
	case strings.HasSuffix(class, "WithTeacher"):
		c.Pool, c.renames = classAndTeacher, append(c.renames, drop(`^(cls|distillation)_classifier\.`)) // Neither reads the mean.
	case c.is(`^dinov2`):
		c.Epsilon, c.Antialias = 1e-6, c.is(`registers`)
		if classifies {
			c.Pool = classAndPatches
		}
	case c.is(`^clip`):
		c.Activation, c.Epsilon = quickGelu, 1e-5
		if classifies {
			c.Pool, c.renames = patchMean, append(c.renames, drop(`^post_layernorm\.`))
		}
	case c.is(`^siglip`):
		c.Activation, c.Epsilon, c.Pool = geluTanh, 1e-6, attentionPool
		if classifies {
			c.Pool, c.renames = patchMean, append(c.renames, drop(`^head\.`))
		}
	}
	c.renames = append(c.renames, vitNames...)

	tower := args
	if c.is(`^(clip|siglip)$`) { // In old files, vision_config_dict takes the place of vision_config.
		tower = arguments{}
		member := map[bool]string{false: "vision_config", true: "vision_config_dict"}[args.sets("vision_config_dict")]
		if err := args.read(map[string]any{member: &tower}); err != nil {
			return err
		}
	}
	c.depths = []int{12}
	var gated bool
	err := tower.read(map[string]any{
		"hidden_act": &c.Activation, "layer_norm_eps": &c.Epsilon, "num_attention_heads": &c.Heads,
		"num_hidden_layers": &c.depths[0], "image_size": &c.size, "use_swiglu_ffn": &gated,
	})
	if gated {
		c.Activation = silu
	}
	return cmp.Or(err, tower.require("vision_use_head", "true"), tower.require("is_causal", "false"))
}

var vitNames = []rename{
	replace(`^embeddings\.(cls_token|class_embedding)$`, "cls_token"),
	replace(`^embeddings\.distillation_token$`, "dist_token"),
	replace(`^embeddings\.register_tokens$`, "reg_token"),
	replace(`^embeddings\.position_embedding(s|\.weight)$`, "pos_embed"),
	replace(`^embeddings\.patch_embedding(s\.projection)?\.`, "patch_embed.proj."),
	replace(`^pre_layrnorm\.`, "norm_pre."),
	replace(`^(post_)?layernorm\.`, "norm."),
	replace(`^(encoder\.)?layers?\.`, "blocks."),
	replace(`\.(layernorm_before|layer_norm1)\.`, ".norm1."),
	replace(`\.(layernorm_after|layer_norm2)\.`, ".norm2."),
	replace(`\.(?:attention\.attention|attention|self_attn)\.([qkv])(?:uery|ey|alue|_proj)\.`, ".attn.$1."),
	replace(`(\d)\.(?:attention|self_attn)\.(?:output\.dense|out_proj|o_proj)\.`, "$1.attn.proj."),
	replace(`\.(intermediate\.dense|mlp\.weights_in)\.`, ".mlp.fc1."),
	replace(`\.(output\.dense|mlp\.weights_out)\.`, ".mlp.fc2."),
	replace(`\.layer_scale(\d)\.lambda1$`, ".ls$1.gamma"),
	replace(`^head\.probe$`, "head.latent"),
	replace(`^head\.attention\.in_proj_`, "head.qkv."),
	replace(`^head\.attention\.out_proj\.`, "head.proj."),
	replace(`^head\.layernorm\.`, "head.norm."),
	replace(`^head\.`, "attn_pool."),
}

func (c *Config) readConvNeXt(args arguments) error {
	c.build, c.head, c.depths = (*builder).convNeXt, "classifier", []int{3, 3, 9, 3}
	c.Activation, c.Epsilon, c.HeadEpsilon = gelu, 1e-6, 1e-12
	c.renames = []rename{
		replace(`^(convnext(v2)?\.)?(encoder\.)?`, ""),
		replace(`^embeddings\.patch_embeddings\.`, "stem.0."),
		replace(`^embeddings\.layernorm\.`, "stem.1."),
		replace(`^layernorm\.`, "head.norm."),
		replace(`\.downsampling_layer\.`, ".downsample."),
		replace(`\.layers\.`, ".blocks."),
		replace(`\.dwconv\.`, ".conv_dw."),
		replace(`\.layernorm\.`, ".norm."),
		replace(`\.pwconv`, ".mlp.fc"),
		replace(`\.grn\.`, ".mlp.grn."),
		replace(`\.layer_scale_parameter$`, ".gamma"),
	}
	return args.read(map[string]any{"hidden_act": &c.Activation, "layer_norm_eps": &c.HeadEpsilon, "depths": &c.depths})
}

func (c *Config) readResNet(args arguments) error {
	c.build, c.head, c.depths = (*builder).resNet, "classifier.1", []int{3, 4, 6, 3}
	c.renames = []rename{
		replace(`^resnet\.`, ""),
		replace(`^embedder\.embedder\.convolution\.`, "conv1."),
		replace(`^embedder\.embedder\.normalization\.`, "bn1."),
		replace(`\.shortcut\.convolution\.`, ".downsample.0."),
		replace(`\.shortcut\.normalization\.`, ".downsample.1."),
	}
	for i := range 4 { // timm counts from 1.
		c.renames = append(c.renames,
			replace(fmt.Sprintf(`^encoder\.stages\.%d\.layers\.`, i), fmt.Sprintf("layer%d.", i+1)),
			replace(fmt.Sprintf(`\.layer\.%d\.convolution\.`, i), fmt.Sprintf(".conv%d.", i+1)),
			replace(fmt.Sprintf(`\.layer\.%d\.normalization\.`, i), fmt.Sprintf(".bn%d.", i+1)))
	}
	return cmp.Or(args.read(map[string]any{"depths": &c.depths}), args.require("hidden_act", `"relu"`),
		args.require("downsample_in_first_stage", "false"), args.require("downsample_in_bottleneck", "false"))
}
