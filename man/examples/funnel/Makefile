# A funnel from an event log in which the users' lines are interleaved: from each page, the share of
# visits that reach the goal, and the number of pages until they leave.
#
# For your own log: make LOG=my.csv USER_COLUMN=id EVENT_COLUMN=action GOAL=paid.  It is only read.
SHELL = bash -o pipefail
LOG = out/clicks.csv
USER_COLUMN = user
EVENT_COLUMN = page
GOAL = buy
# A user who is silent for this long has left.
GAP = 30m
RESULTS = out/funnel.txt out/funnel.dot $(if $(shell command -v dot),out/funnel.svg)
MADE = out/clicks.csv out/model $(RESULTS)

all: $(RESULTS)
	@thsom-extract -p summary out/model && echo && cat out/funnel.txt

# 4,000 visits in a day, by 1,000 users who each come back after five hours.
out/clicks.csv: shop.mc
	echo time,user,page >$@
	mcgen -n 50 --sequences 4000 $< | awk '!NF { t = 18 * ++visit } NF && $$1 != "gone" { t += 5 + NR % 37; \
		printf "2024-03-01T%02d:%02d:%02d,u%d,%s\n", t / 3600, t / 60 % 60, t % 60, visit % 1000, $$1 }' | \
		LC_ALL=C sort >>$@

out/model: $(LOG)
	thsom-train -q -c $(EVENT_COLUMN) --by $(USER_COLUMN) --gap $(GAP) --end exit $< >$@

out/funnel.txt: out/model
	echo 'Share of visits that reach $(GOAL):' >$@
	thsom-extract -p committor --source exit --target '$(GOAL)' --names -d 3 $< | matfmt >>$@
	printf '\nSteps until the visit ends:\n' >>$@
	thsom-extract -p passage --target exit --names -d 1 $< | matfmt >>$@

out/funnel.dot: out/model
	thsom-extract -p dot $< >$@

out/funnel.svg: out/funnel.dot
	dot -Tsvg $< >$@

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
