# Watching a stream for surprises.  A model of a healthy pump raises an alarm at a reading that it
# has never seen, and also at an ordinary reading that comes out of turn.
SHELL = bash -o pipefail
THRESHOLD = 9
MADE = out/model

# For a live recording, replace this by `tail -f FILE`: each row is answered as it arrives.
# Here row 300 is a spike in pressure, and from row 800 the pump starts without priming.
SOURCE = mcgen -n 1000 -s 2 --with-state pump.mc | \
	awk 'NR == 300 { $$2 += 2 } NR < 800 || $$1 != 1 { print $$2, $$3 }'

all: out/model
	@$(SOURCE) | thsom-predict -d 1 -p surprise,input $< | \
		awk '$$1 > $(THRESHOLD) { print "row " NR ": surprise " $$1 " at " $$2, $$3; fflush() }'

out/model: pump.mc
	mcgen -n 50000 $< | thsom-train -q >$@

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
