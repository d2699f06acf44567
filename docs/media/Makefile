# The pictures of the window. Run `make -C docs/media`, with the project's environment active.

.PHONY: all attention.gif habit.gif play.png filmstrip.svg launcher.png

all: attention.gif habit.gif play.png filmstrip.svg launcher.png

attention.gif:
	arena watch navigation atom --seed 6 --seat 2 --overlays attention,trails --speed 0.75 \
		--zoom 1.25 --size 800x450 --save $@

# The player's habit is rock, rock, paper, scissors.
habit.gif:
	arena play roshambo adaptive --seed 0 --steps 32 --size 800x450 --save $@ \
		--keys "r r p s r r p s r r p s r r p s r r p s r r p s r r p s r r p s"

play.png:
	arena play foraging --seed 0 --save $@ \
		--keys "right down down down right down e e e e e e up up left"

filmstrip.svg:
	arena watch spread atom-ppo --seed 3 --seat 0 --overlays attention,trails \
		--step 0,3,6,12 --large-type --save $@

launcher.png:
	python launcher.py
