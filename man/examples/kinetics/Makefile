# The kinetics of a trace: rates with their bounds, and three checks that a Markov chain describes it.
#
#   dwell times          should follow one exponential for each state
#   timescales           should not change with the lag at which moves are counted
#   Chapman-Kolmogorov   A to the power K should match the moves counted over K rows
#
# For your own trace: make TRACE=my.txt OPTIONS='--dt 0.1ms'.  It is only read.
SHELL = bash -o pipefail
TRACE = out/trace.txt
OPTIONS = --dt 1ms
LAGS = 1 2 4 8 16 32 64
MODELS = $(LAGS:%=out/lag%.model)
TABLES = out/stays.txt out/timescales.txt out/chapman.txt
RESULTS = $(TABLES) $(if $(shell command -v gnuplot),out/kinetics.svg) out/rates.txt
MADE = out/trace.txt out/model $(MODELS) $(RESULTS)

all: $(RESULTS)
	@thsom-extract -p summary out/model && echo && cat out/rates.txt

out/trace.txt: channel.mc
	mcgen -n 100000 -d 3 $< >$@

out/model: $(TRACE)
	thsom-train -q $(OPTIONS) $< >$@

# The same states, with their moves counted over more rows.
$(MODELS): out/lag%.model: out/model $(TRACE)
	thsom-train -q --part $< --lag $* $(TRACE) >$@

out/rates.txt: out/model
	for item in rates rates-low rates-high; do \
		echo "# $$item" && thsom-extract -q -p $$item --names $< | matfmt && echo || exit; \
	done >$@

out/stays.txt: out/model $(TRACE)
	thsom-predict --segments --header $< $(TRACE) >$@

# A line for each lag: the lag, then each timescale.  Both are in rows.
out/timescales.txt: $(MODELS)
	for lag in $(LAGS); do \
		{ echo $$lag && thsom-extract -q -p timescales out/lag$$lag.model; } | matfmt -t || exit; \
	done >$@

# A line for each lag and state: the lag, the state, the probability of being there again as
# predicted, and as counted, with its bounds.
DIAGONAL = awk '{ print $$NR }'
out/chapman.txt: out/model $(MODELS)
	for lag in $(LAGS); do \
		{ thsom-extract -q -p A --steps $$lag $< | $(DIAGONAL) | matfmt -t && for item in A low high; do \
			thsom-extract -q -p $$item out/lag$$lag.model | $(DIAGONAL) | matfmt -t || exit; done; } | \
		matfmt -t | awk -v lag=$$lag '{ print lag, NR - 1, $$0 }' || exit; \
	done >$@

out/kinetics.svg: kinetics.gp $(TABLES)
	gnuplot -e 'set terminal svg size 1200,420 background "white"' $< >$@

# Results go in out/, and are made again when a setting changes.  A folder of that name without
# this mark is someone else's, and stops the run.
export SETTINGS = $(MAKEOVERRIDES)
$(MADE): Makefile out/.settings
out/.settings: always
	@test -e $@ || mkdir out
	@echo "$$SETTINGS" | cmp -s - $@ || echo "$$SETTINGS" >$@

clean:
	test ! -e out/.settings || { rm -f $(MADE) out/.settings; rmdir out || touch out/.settings; }

.PHONY: all always clean
.DELETE_ON_ERROR:
