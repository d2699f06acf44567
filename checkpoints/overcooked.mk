# The kitchens' self-play policies, whose settings come with the scenarios, and the clones of people.

KITCHENS := $(addprefix overcooked-,cramped asymmetric ring forced circuit)
ATTENTIVE := $(call files,overcooked-ring overcooked-circuit,atom-ppo)

zoo: $(call files,$(KITCHENS),mappo mappo-seed1 mappo-am people) $(ATTENTIVE)

# Without geometry, ATOM would not know where the things that it attends to are.
$(ATTENTIVE): MODEL = geometry=true
$(ATTENTIVE): STEPS = 2000000

# The recorded games are not ours to ship. people.py says where to find them:
#   make -C checkpoints overcooked-ring/people.onnx TRIALS=/path/to/clean_train_trials.pickle
CREDIT := Cloned from games between people that Carroll et al. collected for \
          On the Utility of Learning about Humans for Human-AI Coordination (2019)

# A clone makes more mistakes than the people did. Waiting less than they did makes up for some.
HASTE = 1.3
overcooked-circuit/people.onnx: HASTE = 2

$(call files,$(KITCHENS),people):
	$(if $(TRIALS),,$(error $@ needs TRIALS, the recorded games. See people.py))
	$(dir $(ARENA))python people.py $(TRIALS) $(@D) $(RUNS)/$(@D)/people.npz
	$(ARENA) clone $(@D) $(RUNS)/$(@D)/people.npz --out $@ --set haste=$(HASTE) \
		--set 'credit=$(CREDIT)'
