#!/bin/sh
# Writes all that Schedarium reads of a Kubernetes cluster into one file. It changes nothing.
# Usage: sh collect.sh [FILE]. The file holds pods' commands and environment variables.
kubectl get "nodes,pods,jobs,priorityclasses$(kubectl api-resources --api-group=kueue.x-k8s.io -o name | sed 's/^/,/' | tr -d '\n')" -A -o json > "${1:-cluster.json}"
