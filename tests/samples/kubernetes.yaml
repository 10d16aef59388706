apiVersion: v1
kind: Node
metadata:
  name: n1
status:
  allocatable:
    cpu: 8
    memory: 32Gi
    nvidia.com/gpu: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: fit
  creationTimestamp: 2026-03-02T10:00:00Z
spec:
  nodeName: n1
  containers:
  - resources:
      limits:
        cpu: 500m
        nvidia.com/gpu: 1
status:
  phase: Running
  startTime: 2026-03-02T10:00:04Z
