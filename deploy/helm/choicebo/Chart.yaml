apiVersion: v2
name: choicebo
description: Ask/tell optimisation for quality that people can see but cannot measure
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0" # for gRPC probes
