# The policies that train with co-players, and the strangers that none of them may meet.
# After a change to either, `python -m benchmarks.strangers SCENARIO` finds the best responses again.

KITCHEN_STRANGERS := mappo-101 rigid-102 picky-103 picky-104
FORAGING_STRANGERS := mappo-101 ippo-102 iql-103 novice-104
ROSHAMBO_STRANGERS := table-101 iql-102 gru-103 novice-104

.PHONY: populations
populations: $(call files,roshambo foraging spread tag $(KITCHENS),adaptive) \
             $(call files,$(KITCHENS),fcp) 2s3z-duel/league.onnx \
             $(call files,overcooked-ring/strangers overcooked-circuit/strangers,$(KITCHEN_STRANGERS)) \
             $(call files,foraging/strangers,$(FORAGING_STRANGERS)) \
             $(call files,roshambo/strangers,$(ROSHAMBO_STRANGERS))

# $(call train,FLAGS,SETTINGS) trains the run that is named after the target, and keeps its file.
game = $(firstword $(subst /, ,$@))
define train
$(ARENA) train $(game) $1 --out $(RUNS)/$(basename $@) $(foreach each,$2,--set '$(each)')
mkdir -p $(@D) && cp $(RUNS)/$(basename $@)/$(@F) $@
endef

roshambo/adaptive.onnx:
	$(call train,--algo adaptive,model_steps=64 model_batch_size=768 latent_scale=0.5 \
		snapshots=2 pool_share=0.95)

# Here the zoo's self-play policies are the population.
ZOO_POOL := population=false habit_share=0.7 lapse_share=0.5 snapshots=2 model_width=64 \
            pool=mappo,mappo-seed1,mappo-early,scripted
TAG_POOL := population=false lapse_share=0.5 pool_share=0.7 pool=mappo,atom-ppo,scripted

TEACHER := $(RUNS)/foraging/lightest-first.onnx

$(TEACHER):
	$(dir $(ARENA))python forager.py $(@:.onnx=.npz)
	$(ARENA) clone foraging $(@:.onnx=.npz) --out $@ --set updates=8000

foraging/adaptive.onnx: | $(TEACHER)
	$(call train,--algo adaptive --init $(TEACHER) --steps 2500000,$(ZOO_POOL) episodes=128 \
		pool_share=0.8 horizon=40 gamma=0.98 epochs=1 learning_rate=1e-3)

spread/adaptive.onnx:
	$(call train,--algo adaptive --init mappo --steps 2000000,$(ZOO_POOL) gamma=0.9 \
		episodes=192 epochs=1 learning_rate=1e-3)

tag/adaptive.onnx:
	$(call train,--algo adaptive --init mappo --steps 4000000,$(TAG_POOL))

LEAGUE := pool=scripted@4,mappo,mappo-am,atom-ppo exploiters=2 learning_rate=1e-3

2s3z-duel/league.onnx:
	$(call train,--algo league --init mappo --steps 4000000,$(LEAGUE))

# A kitchen's partners are trained apart, as small batches suit them and large ones suit a pool.
# Those with odd seeds have preferences. The others know one start only, and so are set in their ways.
PARTNER_SEEDS := 11 12 13 14
partners = $(foreach seed,$(PARTNER_SEEDS),$(RUNS)/$1/partners/$(seed)/$(seed).onnx)
SELF_PLAY_STEPS = $(if $(findstring circuit,$@),1500000,800000)
# From one start, the circuit's first soup takes too long for short episodes.
RIGID = jitter=0 $(if $(findstring circuit,$@),horizon=400 episodes=32 entropy=0.03 learning_rate=2e-3)

$(foreach kitchen,$(KITCHENS),$(call partners,$(kitchen))):
	$(ARENA) train $(notdir $(@D:/partners/$(notdir $(@D))=)) --seed $(notdir $(@D)) \
		--steps $(SELF_PLAY_STEPS) --out $(@D) --set snapshots=3 \
		$(addprefix --set ,$(if $(filter %1 %3,$(@D)),preferences=1,$(RIGID)))

# These are made only for a policy that is missing.
.SECONDARY: $(TEACHER) $(foreach kitchen,$(KITCHENS),$(call partners,$(kitchen)))

SCRIPTS := scripted,scripted-onions,scripted-dishes,scripted-clockwise,scripted-passer
COOKS := mappo@2,mappo-seed1@2,people@8,scripted-slow@2,$(SCRIPTS)
KITCHEN_POOL = population=false pool_share=1 habit_share=0.08 lapse_share=0.5 pool_draws=8 \
               pool=$(RUNS)/$(game)/partners/*/snapshots/*.onnx,$(COOKS) \
               width=128 epochs=2 minibatches=12 snapshots=2

.SECONDEXPANSION:
$(call files,$(KITCHENS),fcp): | $$(call partners,$$(game))
	$(call train,--algo fcp --steps 6000000,$(KITCHEN_POOL) episodes=256 entropy=0.03)

$(call files,$(KITCHENS),adaptive): | $$(game)/fcp.onnx $$(call partners,$$(game))
	$(call train,--algo adaptive --init fcp --steps 6000000,$(KITCHEN_POOL) shaping=0 \
		horizon=200 episodes=160 entropy=0.02 learning_rate=1.5e-3 model_width=64)

# A stranger's name is its kind and its seed.
kind = $(firstword $(subst -, ,$(@F)))
stranger = --seed $(lastword $(subst -, ,$(basename $(@F)))) --set snapshots=1

KITCHEN_rigid = $(RIGID)
KITCHEN_picky := preferences=1

$(call files,overcooked-ring/strangers overcooked-circuit/strangers,$(KITCHEN_STRANGERS)):
	$(call train,$(stranger) --steps $(SELF_PLAY_STEPS),$(KITCHEN_$(kind)))

FORAGING_mappo := --steps 1000000 --set episodes=128
FORAGING_ippo := --algo ippo --steps 700000 --set episodes=128
FORAGING_iql := --algo iql --steps 400000
FORAGING_novice := --steps 250000 --set episodes=128

$(call files,foraging/strangers,$(FORAGING_STRANGERS)):
	$(call train,$(stranger) $(FORAGING_$(kind)),width=64)

ROSHAMBO_table := --steps 200000 --set habit_share=0.5
ROSHAMBO_iql := --algo iql --steps 100000 --set pool=scripted
ROSHAMBO_gru := --steps 1000000 --set habit_share=0.5 --set actor=gru
ROSHAMBO_novice := --steps 150000 --set habit_share=0.5 --set actor=gru

$(call files,roshambo/strangers,$(ROSHAMBO_STRANGERS)):
	$(call train,$(stranger) $(ROSHAMBO_$(kind)),width=64 horizon=40)
