# What the example policies read as data.site.
site:
  minimum:
    memory_mb: 4096
  recommended:
    memory_mb: 16384
    cpus: 4
  # Anyone on the inspection network can send a report, so a password goes only
  # to a BMC whose address lies in one of these networks.
  bmc_networks: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
  # By a word in the manufacturer's name. Each secret is a file in policies.secrets_dir.
  bmc_accounts:
    dell: {username: root, secret: dell-bmc}
    hpe: {username: Administrator, secret: hpe-bmc}
    lenovo: {username: USERID, secret: lenovo-bmc}
    supermicro: {username: ADMIN, secret: supermicro-bmc}
