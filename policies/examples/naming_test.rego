package muster.naming_test

import data.muster.naming

cabled := {"parsed_lldp": {
	"eno2": {"switch_system_name": "tor-b1", "switch_port_id": "Ethernet1/9"},
	"eno1": {"switch_system_name": "tor-a1.example.net", "switch_port_id": "Ethernet1/3"},
}}

test_the_first_link_names_the_node if {
	naming.attributes == {"/name": "tor-a1-ethernet1-3"} with input as {"node": {"name": null}, "plugin_data": cabled}
}

test_a_name_is_kept if {
	naming.attributes == {} with input as {"node": {"name": "db-1"}, "plugin_data": cabled}
}

test_no_lldp_no_name if naming.attributes == {} with input as {"node": {"name": null}, "plugin_data": {}}
