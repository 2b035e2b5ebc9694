#!/bin/sh
# `go test -exec` starts this in place of a test binary. It runs each test alone, and some cases of
# a failing one, and appends the blocks that ran to $REAPER_TRACE.
binary=$1
shift
# This option would add up the counts of all the runs.
for option; do
	shift
	case $option in -test.gocoverdir=*) ;; *) set -- "$@" "$option" ;; esac
done
profile=$REAPER_TRACE.profile output=$REAPER_TRACE.output status=0

trace() {
	name=$1
	shift
	pattern=^$(printf %s "$name" | sed -e 's,[][\\.*+?(){}|^$],\\&,g' -e 's,/,$/^,g')$
	: >"$profile"
	"$binary" "$@" -test.run "$pattern" -test.coverprofile "$profile" >"$output" 2>&1 </dev/null
	failed=$?
	{
		printf 'test\t%s\t%s\n' "$PWD" "$name"
		grep -v ' 0$' "$profile"
	} >>"$REAPER_TRACE"
}

# Prints the innermost failing cases in a test's output, then the passing ones nearest to them.
cases() {
	awk -v most_failing=20 -v most_passing=40 '
		$1 == "---" && $3 ~ /\// { name[++count] = $3; word[count] = $2 }
		function innermost(i) { return index(name[i + 1], name[i] "/") != 1 }
		function passing(i) {
			if (word[i] == "PASS:" && innermost(i) && !seen[i]++ && most_passing-- > 0) print name[i]
		}
		END {
			for (i = 1; i <= count && found < most_failing; i++)
				if (word[i] == "FAIL:" && innermost(i)) { print name[i]; failing[++found] = i }
			for (gap = 1; gap < count && most_passing > 0; gap++)
				for (i = 1; i <= found; i++) { passing(failing[i] - gap); passing(failing[i] + gap) }
		}' "$output"
}

for test in $("$binary" -test.list "$REAPER_TESTS" | grep -E '^(Test|Example|Fuzz)'); do
	trace "$test" "$@"
	cat "$output"
	[ "$failed" = 0 ] && continue
	status=1
	cases >"$output.cases"
	# Each case repeats its test's set-up, which may be all of the work.
	deadline=$(($(date +%s) + 10))
	while IFS= read -r case && [ "$(date +%s)" -le "$deadline" ]; do
		trace "$case" "$@"
	done <"$output.cases"
done
exit $status
