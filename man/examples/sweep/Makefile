# How the error of each rule grows with noise and falls with length.  Run it with `make -j`.
SHELL = bash
.SHELLFLAGS = -o pipefail -ec
RULES = default paper
LENGTHS = 200 2000 20000
NOISES = 0.02 0.1 0.2 0.3 0.4
SEEDS = 1 2 3 4 5

default = -k 4
paper = --rule paper -g 2x2
POINTS = $(foreach r,$(RULES),$(foreach l,$(LENGTHS),$(NOISES:%=points/$r-$l-%)))
part = $(word $1,$(subst -, ,$*))

all: errors.txt $(if $(shell command -v gnuplot),errors.svg)
	@matfmt errors.txt

# The median over the seeds of the largest error in a transition probability.
points/%: chain.mc
	@mkdir -p $(@D)
	@for seed in $(SEEDS); do \
		mcgen -n $(call part,2) --noise $(call part,3) -s $$seed $< | \
			thsom-train -q $($(call part,1)) -s $$seed | \
			thsom-extract -q --align $< -p A | matfmt --diff <(matfmt -b A $<) --tol 1; \
	done | LC_ALL=C sort -g | \
		awk '{ e[NR] = $$1 } END { printf "$(subst -, ,$*) %.3f\n", e[int((NR + 1) / 2)] }' >$@

errors.txt: $(POINTS)
	@{ echo rule rows noise error; cat $^; } >$@

errors.svg: errors.gp errors.txt
	gnuplot -e 'rules = "$(RULES)"; lengths = "$(LENGTHS)"' $< >$@

clean:
	rm -rf points errors.txt errors.svg

.PHONY: all clean
.DELETE_ON_ERROR:
