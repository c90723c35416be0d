#!/bin/sh
# ipmi_sim's lan_config_program: "lanconfig DIRECTORY get PARAMETER...".
# It gives the BMC address that the machine reads in-band.
[ "$2" = get ] || exit 1
address=$(cat "$1/bmc-address")
shift 2
for parameter; do
	case $parameter in
	ip_addr) echo "$parameter:$address" ;;
	ip_addr_src) echo "$parameter:static" ;;
	*mac_addr) echo "$parameter:52:54:00:00:02:01" ;;
	*) echo "$parameter:0.0.0.0" ;;
	esac
done
