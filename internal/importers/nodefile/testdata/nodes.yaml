chassis:
  - description: Rack 1
    nodes:
      - name: r1-01
        driver: ipmi
        driver_info:
          <<: &account {ipmi_username: admin, ipmi_password: 0123}
          ipmi_address: 192.0.2.11
        properties: {memory_mb: 65536}
        extra: {rack: Zürich 1}
        ports:
          - address: 52:54:00:00:0A:01
          - address: 52-54-00-00-0a-02
nodes:
  - name: r1-02
    driver: redfish
    driver_info: {redfish_address: "https://192.0.2.12", redfish_username: root, redfish_password: 'a,b;"c'}
    properties: {memory_mb: 131072}
    extra: {rack: Zürich 2}
    ports: [{address: "52:54:00:00:0b:01"}]
