# How every file of the zoo is trained: `make -C checkpoints -j2` makes those that are missing.
# An interrupted run resumes. Each file's card records all its settings too.

ARENA ?= ../.venv/bin/arena
RUNS ?= ../runs/zoo

COOPERATIVE := spread foraging
PAPER := navigation meetup predator-prey
ALL := $(COOPERATIVE) $(PAPER) tag foraging-rivals foraging-partial 2s3z mmm2

files = $(foreach scenario,$1,$(foreach name,$2,$(scenario)/$(name).onnx))

.PHONY: zoo
zoo: $(call files,$(ALL),mappo mappo-am) \
     $(call files,$(COOPERATIVE),mappo-seed1 mappo-early) \
     $(call files,$(COOPERATIVE) tag 2s3z,atom-ppo) \
     $(call files,$(PAPER),maddpg atom) \
     $(call files,navigation,pr2 acml atoc)

# Budgets, and settings by scenario.
spread/%: STEPS = 5000000
spread/%: SET = gamma=0.9
tag/%: STEPS = 3000000
foraging/% foraging-rivals/%: STEPS = 2000000
foraging/% foraging-rivals/%: SET = episodes=128
foraging-partial/%: STEPS = 3000000
foraging-partial/%: SET = episodes=128 actor=gru width=64
navigation/% meetup/% predator-prey/%: STEPS = 2000000
navigation/% meetup/% predator-prey/%: SET = width=64 gamma=0.9
$(call files,$(PAPER),maddpg atom pr2 acml atoc): STEPS = 600000
2s3z/%: STEPS = 4000000
mmm2/%: STEPS = 6000000

# These models predict more than the preset's, so that the overlays have more to show.
$(call files,spread tag foraging-rivals,mappo-am): MODEL = targets=actions,obs,rewards

SEED = 0
%/mappo-seed1.onnx: SEED = 1
name = $(basename $(@F))

# The first of the ten snapshots that a run keeps.
%/mappo-early.onnx: | %/mappo.onnx
	cp "$$(ls -v $(RUNS)/$*/mappo/snapshots/*.onnx | head -n 1)" $@

%.onnx:
	$(ARENA) train $(@D) --algo $(name:-seed1=) --seed $(SEED) $(addprefix --steps ,$(STEPS)) \
		--out $(RUNS)/$* $(addprefix --set ,$(SET) $(MODEL))
	mkdir -p $(@D) && cp $(RUNS)/$*/$(@F) $@

include overcooked.mk populations.mk
