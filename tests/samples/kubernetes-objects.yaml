apiVersion: batch/v1
kind: Job
metadata:
  name: pi
  labels:
    kueue.x-k8s.io/queue-name: team
spec:
  parallelism: 3
  activeDeadlineSeconds: 600
  template:
    spec:
      containers:
      - resources:
          requests: {cpu: 1}
