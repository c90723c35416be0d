r1-01:
  driver: ipmi
  driver_info:
    power:
      ipmi_address: 192.0.2.11
      ipmi_username: admin
      ipmi_password: 0123
      ipmi_target_channel: null
  nics:
    - mac: 52:54:00:00:0a:01
  ipv4_address: 198.51.100.11
  ansible_password: not-for-muster
  properties:
    cpu_arch: x86_64
    cpus: 8
    ram: "65536"
    disk_size: "400"
    capabilities: profile:compute,boot_mode:uefi
second:
  name: r1-02
  driver: redfish
  driver_info:
    redfish_address: https://192.0.2.12
    redfish_system_id: /redfish/v1/Systems/1
    redfish_username: root
    redfish_password: 'a,b;"c'
    redfish_verify_ca: "false"
  nics:
    - mac: 52:54:00:00:0b:01
