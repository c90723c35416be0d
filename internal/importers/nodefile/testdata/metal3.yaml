apiVersion: v1
kind: Secret
metadata:
  name: r1-01-bmc
type: Opaque
data:
  username: YWRtaW4K
  password: MDEyMw==
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: r1-01
spec:
  online: true
  bootMACAddress: 52:54:00:00:0a:01
  bmc:
    address: ipmi://192.0.2.11
    credentialsName: r1-01-bmc
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: r1-02
  namespace: lab
spec:
  bootMACAddress: 52:54:00:00:0b:01
  bmc:
    address: redfish://192.0.2.12/redfish/v1/Systems/1
    credentialsName: r1-02-bmc
    disableCertificateVerification: true
---
apiVersion: v1
kind: Secret
metadata:
  name: r1-02-bmc
  namespace: lab
stringData:
  username: root
  password: 'a,b;"c'
