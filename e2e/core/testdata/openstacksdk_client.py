"""Drives both APIs through openstacksdk. Arguments: BMC URL, system ID, user, password, MAC."""
import sys

import openstack

address, system, user, password, mac = sys.argv[1:]
cloud = openstack.connect()
metal, inspector = cloud.baremetal, cloud.baremetal_introspection

node = metal.create_node(name="sdk", driver="redfish", provision_state="enroll", driver_info={
    "redfish_address": address, "redfish_system_id": system,
    "redfish_username": user, "redfish_password": password})
metal.create_port(node_uuid=node.id, address=mac)
node = metal.set_node_provision_state(node, "manage", wait=True, timeout=120)
node = metal.set_node_provision_state(node, "inspect", wait=True, timeout=120)
assert (node.provision_state, node.power_state) == ("manageable", "power off"), node
assert node.properties["cpus"] == 64, node.properties

run = inspector.wait_for_introspection(inspector.start_introspection(node), timeout=120)
assert run.is_finished and run.error is None, run
assert node.id in [status.id for status in inspector.introspections(limit=1)]
assert inspector.get_introspection_data(node.id)["all_interfaces"]["eno1"]["mac"] == mac
assert "all_interfaces" not in inspector.get_introspection_data(node.id, processed=False)

run = inspector.start_introspection(node, manage_boot=False)
inspector.abort_introspection(run)
run = inspector.wait_for_introspection(run, timeout=120, ignore_error=True)
assert run.error == "Canceled by operator", run

node = metal.update_node(node, extra={"rack": 7})
metal.set_node_traits(node, ["CUSTOM_A", "CUSTOM_B"])
metal.remove_node_trait(node, "CUSTOM_A")
metal.set_node_power_state(node, "power off", wait=True, timeout=120)
metal.validate_node(node, required=["power"])
node = metal.get_node("sdk")
assert (node.extra, node.traits) == ({"rack": 7}, ["CUSTOM_B"]), node
assert len(list(metal.ports(node="sdk", details=True, limit=1))) == 2
assert "sdk" in [n.name for n in metal.nodes(fields=["name"], driver="redfish")]
metal.delete_node(node)
assert metal.find_node("sdk") is None
print("all steps passed")
