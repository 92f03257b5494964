# A timeline and alerts from a time-stamped log.  A model of the log's first rows, when all was well,
# says what ran when, and which later rows are out of the ordinary.
#
#   make LOG=my.csv HEALTHY=20000     your own log, with a header; it is only read
#   make LOG=my.csv watch             alerts as the log grows
SHELL = bash -o pipefail
LOG = out/pump.csv
CLOCK = time
HEALTHY = 5000
# Alert at a row so unusual that about one ordinary row in this many would be.
RARITY = 10000
PICTURES = out/timeline.gp $(if $(shell command -v gnuplot),out/timeline.svg)
MADE = out/pump.csv out/model out/summary.txt out/timeline.txt out/alerts.txt $(PICTURES)
# mawk would hold back its input without this option.
AWK = awk $(shell awk -W version 2>&1 </dev/null | grep -q mawk && echo -W interactive)
ALERT = $(AWK) '$$NF > $(RARITY) { print "alert:", $$0; fflush() }'

all: $(filter-out out/pump.csv,$(MADE))
	@cat out/summary.txt && echo && head -n 6 out/timeline.txt && echo ... && echo && cat out/alerts.txt

# A row every ten seconds.  At 16:40 the pressure spikes, and from 21:00 the pump starts unprimed.
out/pump.csv: pump.mc
	mcgen -n 8640 -d 2 --with-state $< | awk 'BEGIN { print "time,pressure,flow" } \
		NR == 6001 { $$2 += 2 } \
		NR <= 7560 || $$1 != 1 { t = 10 * n++; \
			printf "2024-03-01T%02d:%02d:%02d,%s,%s\n", t / 3600, t / 60 % 60, t % 60, $$2, $$3 }' >$@

out/model: $(LOG)
	head -n $(HEALTHY) $< | thsom-train -q >$@

out/summary.txt: out/model
	thsom-extract -p summary $< >$@

out/timeline.txt: out/model $(LOG)
	thsom-predict --segments --header $< $(LOG) >$@

out/timeline.gp: out/model $(LOG)
	thsom-predict --plot $< $(LOG) >$@

out/timeline.svg: out/timeline.gp
	gnuplot -e 'set terminal svg size 1000,500 background "white"' $< >$@

out/alerts.txt: out/model $(LOG)
	thsom-predict --keep $(CLOCK) -p rarity $< $(LOG) | $(ALERT) >$@

watch: out/model
	tail -n +1 -f $(LOG) | thsom-predict --keep $(CLOCK) -p rarity $< | $(ALERT)

# Results go in out/, and are made again when a setting changes.  A folder of that name without
# this mark is someone else's, and stops the run.
export SETTINGS = $(MAKEOVERRIDES)
$(MADE): Makefile out/.settings
out/.settings: always
	@test -e $@ || mkdir out
	@echo "$$SETTINGS" | cmp -s - $@ || echo "$$SETTINGS" >$@

clean:
	test ! -e out/.settings || { rm -f $(MADE) out/.settings; rmdir out || touch out/.settings; }

.PHONY: all watch always clean
.DELETE_ON_ERROR:
