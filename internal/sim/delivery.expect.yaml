# The order of the simulated delivery: three models, in five racks.
where: [model=SIM-C100 Compute]
cpu: {model: Xeon Gold 6326, sockets: 2, threads: 64}
memory:
  total: 256 GB
  modules:
    - {size: 32 GB, type: DDR4, speed: 3200, slots: [DIMM1, DIMM2, DIMM3, DIMM4, DIMM5, DIMM6, DIMM7, DIMM8]}
disks:
  - {count: 1, size: 480-512 GB, type: ssd}
  - {count: 2, size: 1.92 TB, model: SIM NVMe 1.92T}
nics:
  - {count: 2, speed: 10G}
gpus: []
firmware: {bios: 2.4.0}
---
where: [model=SIM-S200 Storage]
cpu: {model: Xeon Silver 4310, sockets: 1, threads: 24}
memory:
  total: 128 GB
  modules:
    - {size: 32 GB, type: DDR4, speed: 3200, slots: [DIMM1, DIMM2, DIMM3, DIMM4]}
disks:
  - {count: 1, size: 480-512 GB, type: ssd}
  - {count: 6, size: 16 TB, model: SIM HDD 16T}
nics:
  - {count: 2, speed: 10G}
  - {count: 1} # a spare port
gpus: []
firmware: {bios: 1.9.2}
---
where: [model=SIM-G300 GPU]
cpu: {model: EPYC 7543, sockets: 2, threads: 128}
memory:
  total: 1024 GB
  modules:
    - size: 64 GB
      type: DDR4
      speed: 3200
      slots: [DIMM1, DIMM2, DIMM3, DIMM4, DIMM5, DIMM6, DIMM7, DIMM8, DIMM9, DIMM10, DIMM11, DIMM12, DIMM13, DIMM14, DIMM15, DIMM16]
disks:
  - {count: 1, size: 480-512 GB, type: ssd}
  - {count: 2, size: 1.92 TB, model: SIM NVMe 1.92T}
nics:
  - {count: 2, speed: 10G}
  - {count: 2, speed: 100G}
gpus:
  - {slots: [GPU1, GPU2, GPU3, GPU4]}
firmware: {bios: 3.0.4}
