# Names an unnamed node after the switch port that it is cabled to, such as
# tor-a1-ethernet1-3. Needs the parse-lldp hook.
package muster.naming

attributes["/name"] := name if {
	input.node.name == null
	link := links[min(object.keys(links))]
	words := regex.find_n(`[a-z0-9]+`, lower(concat(" ", link)), -1)
	name := concat("-", words)
	count(words) >= 2
	count(name) <= 63
}

links[nic] := [split(lldp.switch_system_name, ".")[0], lldp.switch_port_id] if {
	some nic, lldp in input.plugin_data.parsed_lldp
	is_string(lldp.switch_system_name)
	is_string(lldp.switch_port_id)
}
