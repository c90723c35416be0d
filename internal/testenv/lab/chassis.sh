#!/bin/sh
# ipmi_sim's chassis_control: "chassis DIRECTORY get|set WHAT [VALUE]".
# The machine is on while the script named "machine" in the directory runs.
cd "$1" || exit 1
shift

# A zombie has no command line.
running() { [ -s pid ] && grep -qs . "/proc/$(cat pid)/cmdline"; }

case "$*" in
"get power") if running; then echo power:1; else echo power:0; fi ;;
"get boot") echo "boot:$(cat boot 2>/dev/null || echo default)" ;;
"set boot "*) echo "$3" >boot ;;
"set power 1")
	if ! running; then
		sh machine </dev/null >>machine.log 2>&1 &
		echo $! >pid
	fi
	;;
"set power 0" | "set shutdown 1")
	if running; then kill -9 "$(cat pid)"; fi
	while running; do sleep 0.05; done
	rm -f pid
	;;
"set reset 1")
	echo reset >>resets
	;;
*) exit 1 ;;
esac
