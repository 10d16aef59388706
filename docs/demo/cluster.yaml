# A made-up cluster, as kubectl would list it: two GPU nodes, and a pod that fits neither.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: cpu1}
  status: {allocatable: {cpu: "16", memory: 64Gi, pods: "110"}}
- apiVersion: v1
  kind: Node
  metadata: {name: gpu1, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
  spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
  status: {allocatable: {cpu: "64", memory: 512Gi, pods: "110", nvidia.com/gpu: "4"}}
- apiVersion: v1
  kind: Node
  metadata: {name: gpu2, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
  spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
  status: {allocatable: {cpu: "64", memory: 512Gi, pods: "110", nvidia.com/gpu: "4"}}
- apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: shop, creationTimestamp: "2026-01-05T09:00:00Z"}
  spec:
    nodeName: cpu1
    containers: [{resources: {requests: {cpu: "2", memory: 4Gi}}}]
  status: {phase: Running, startTime: "2026-01-05T09:00:00Z"}
- apiVersion: v1
  kind: Pod
  metadata: {name: serve, namespace: shop, creationTimestamp: "2026-03-01T09:00:00Z"}
  spec:
    nodeName: gpu1
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
    containers: [{resources: {requests: {cpu: "8", memory: 64Gi}, limits: {nvidia.com/gpu: "2"}}}]
  status: {phase: Running, startTime: "2026-03-01T09:00:00Z"}
- apiVersion: v1
  kind: Pod
  metadata: {name: notebook, namespace: lab, creationTimestamp: "2026-03-02T08:00:00Z"}
  spec:
    nodeName: gpu2
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
    containers: [{resources: {requests: {cpu: "4", memory: 32Gi}, limits: {nvidia.com/gpu: "1"}}}]
  status: {phase: Running, startTime: "2026-03-02T08:00:00Z"}
- apiVersion: v1
  kind: Pod
  metadata: {name: train, namespace: lab, creationTimestamp: "2026-03-02T10:00:00Z"}
  spec:
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
    containers: [{resources: {requests: {cpu: "32", memory: 256Gi}, limits: {nvidia.com/gpu: "4"}}}]
  status: {phase: Pending}
